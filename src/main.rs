//! The `loop-factory` binary.

fn main() -> std::process::ExitCode {
    loop_factory::main()
}
