{# The steps that install a project's tools. `condition` is empty, or the lines that each step begins with. #}
{% if runner.node_pin %}
      - {{ condition }}uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version-file: {{ runner.node_pin }}
          package-manager-cache: false
{% endif %}
{% if runner.uses_python %}
      - {{ condition }}uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
{% if runner.python_pin %}
          python-version-file: {{ runner.python_pin }}
{% else %}
          python-version: "3.x"
{% endif %}
{% endif %}
{% if runner.go_pin %}
      - {{ condition }}uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version-file: {{ runner.go_pin }}
          cache: false
{% endif %}
{% if runner.java_pin %}
      - {{ condition }}uses: actions/setup-java@b6effb05e454b25005698d916606bdc6ffcbf961 # v5.7.0
        with:
          distribution: temurin
          java-version-file: {{ runner.java_pin }}
{% endif %}
{% if runner.dotnet_pin %}
      - {{ condition }}uses: actions/setup-dotnet@a98b56852c35b8e3190ac28c8c2271da59106c68 # v6.0.0
        with:
          global-json-file: {{ runner.dotnet_pin }}
{% endif %}
{% if runner.uses_ruby %}
      - {{ condition }}uses: ruby/setup-ruby@0dafeac902942906541bc140009cdbf32665b601 # v1.315.0
        with:
{% if runner.ruby_pinned_in %}
          working-directory: {{ runner.ruby_pinned_in }}
{% else %}
          ruby-version: ruby
{% endif %}
{% endif %}
{% if runner.uses_mise %}
      - {{ condition }}uses: jdx/mise-action@3c2e0cf82a5b2e5249f0d3635a4d83d0ae861518 # v4.2.5
        with:
          working_directory: {{ folder }}
{% endif %}
{% if runner.installs %}
      - {{ condition }}name: Install the project's tools
        run: |
{% for line in runner.installs %}
          {{ line }}
{% endfor %}
{% endif %}
