expect() {
  got=$(sh slug.sh "$1")
  [ "$got" = "$2" ] || { echo "slug of '$1': expected '$2', got '$got'"; exit 1; }
}
expect "hello world" hello-world
expect "Hello World" hello-world
expect "Hello, World!" hello-world
