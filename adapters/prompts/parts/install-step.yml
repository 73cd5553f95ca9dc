{% raw %}
        env:
          SOURCE: ${{ vars.LOOP_FACTORY_GIT }}
          REVISION: ${{ vars.LOOP_FACTORY_REV }}
        run: |
          if command -v loop-factory; then exit 0; fi
          if [ -z "$SOURCE" ]; then
            echo "::error::Set the repository variable LOOP_FACTORY_GIT to the git URL of loop-factory."
            exit 1
          fi
          # Away from the project, whose pinned Rust may be too old to build it.
          cd "$RUNNER_TEMP"
          cargo install --locked --git "$SOURCE" ${REVISION:+--rev "$REVISION"} loop-factory
{% endraw %}
