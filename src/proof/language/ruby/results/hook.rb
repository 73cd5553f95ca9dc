# Notes each result of RSpec and minitest in a file, for loop-factory. It prints nothing and changes no result.
# It requires nothing, since Bundler may yet want another version of any gem.
module LoopFactoryResults
  # The file of one run.
  class Notes
    # Gives nil to a runner that a test starts.
    def self.open(runner)
      folder = ENV.delete("LOOP_FACTORY_RESULTS")
      return unless folder

      ENV["RUBYOPT"] = (ENV["RUBYOPT"].to_s.split - ["-r#{__FILE__}"]).join(" ")
      new(File.join(folder, "#{runner}-#{Process.clock_gettime(Process::CLOCK_MONOTONIC, :millisecond)}-#{$$}.jsonl"))
    rescue SystemCallError
      nil
    end

    def initialize(path)
      @file = File.open(path, "a")
      @folder = Dir.pwd
      @tests = []
    end

    def size
      @tests.size
    end

    # Tests are written by their place, so that two of one name keep their order in a shuffled run.
    def test(file, place, name, status)
      unit = file ? File.expand_path(file, @folder) : ""
      @tests << [unit, place, %({"test":{"unit":#{quote(unit)},"name":#{quote(name)},"status":"#{status}"}})]
    end

    def finish(whole)
      @file.puts(@tests.sort.map(&:last) << %({"end":{"whole":#{whole}}}))
      @file.close
    rescue SystemCallError, IOError
      nil # A file with no end is read as an unfinished run.
    end

    private

    def quote(text)
      plain = text.dup.force_encoding("UTF-8").scrub
      %("#{plain.gsub(/["\\\x00-\x1f]/) { |letter| format('\u%04x', letter.ord) }}")
    end
  end

  module RSpecReporter
    def start(expected, *)
      @loop_factory_notes = Notes.open("rspec")
      @loop_factory_expected = expected
      super
    end

    def finish
      notes = defined?(@loop_factory_notes) && @loop_factory_notes
      if notes
        examples.each { |example| LoopFactoryResults.note_example(notes, example) }
        notes.finish(notes.size >= @loop_factory_expected)
      end
      super
    end
  end

  def self.note_example(notes, example)
    metadata = example.metadata
    # An example with no words of its own is described by its matcher, and only if it gets that far.
    own = metadata[:description_args].to_a.empty? ? "(example)" : example.description
    names = example.example_group.parent_groups.reverse.map(&:description) << own
    result = example.execution_result
    status = { passed: "passed", pending: "skipped" }.fetch(result.status) do
      result.exception.class.name.to_s =~ /Expectation|PendingExampleFixed/ ? "assertion" : "error"
    end
    status = "flaky" if status == "passed" && metadata[:retry_attempts].to_i > 0
    place = metadata[:scoped_id].to_s.split(":").map(&:to_i)
    notes.test(metadata[:rerun_file_path] || metadata[:file_path], place, names.join(" > "), status)
  end

  module MinitestReporter
    def start
      @loop_factory_notes = Notes.open("minitest")
      super
    end

    def record(result)
      notes = defined?(@loop_factory_notes) && @loop_factory_notes
      LoopFactoryResults.note_result(notes, result) if notes
      super
    end

    def report
      notes = defined?(@loop_factory_notes) && @loop_factory_notes
      notes.finish(true) if notes
      super
    end
  end

  def self.note_result(notes, result)
    status = { "." => "passed", "S" => "skipped", "F" => "assertion" }.fetch(result.result_code, "error")
    file, line = result.source_location if result.respond_to?(:source_location)
    group = result.respond_to?(:klass) ? result.klass : result.class.name
    # A spec's methods are numbered, and a new one above them would rename them all.
    name = result.name.sub(/\Atest_\d{4}_/, "")
    notes.test(file == "unknown" ? nil : file, [line.to_i], "#{group}##{name}", status)
  end

  if ENV["LOOP_FACTORY_RESULTS"]
    waiting = { "RSpec::Core::Reporter" => RSpecReporter, "Minitest::CompositeReporter" => MinitestReporter }
    name_of = Module.instance_method(:name)
    TracePoint.trace(:end) do |event|
      listener = waiting.delete(name_of.bind(event.self).call)
      event.self.send(:prepend, listener) if listener
    end
  end
end
