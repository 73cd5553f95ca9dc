name: loop-factory
description: Installs loop-factory, then judges a change, checks the queue or runs its specs

inputs:
  command:
    description: "`prove`, `check` or `run`"
    default: check
  base:
    description: For `check`, also verify the specs archived since this revision. For `prove`, compare with it in place of the pull request's base
    default: ""
  spec:
    description: For `run`, one spec; otherwise all that are ready. For `prove`, a spec whose checks to use
    default: ""
  arguments:
    description: More flags, one to a line, such as `--publish` or `--claim=origin`
    default: ""
  working-directory:
    description: The folder that holds `factory/`
    default: .
  token:
    description: For `run`, the token that pushes and opens pull requests. The default cannot push a change to a workflow
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Install loop-factory
      shell: bash
      # Away from the project, whose pinned Rust may be too old to build it.
      working-directory: ${{ runner.temp }}
      run: command -v loop-factory || cargo install --locked --path "$GITHUB_ACTION_PATH"
    - name: Install the sandbox
      if: inputs.command != 'check' && runner.os == 'Linux' && runner.environment == 'github-hosted'
      shell: bash
      run: |
        sudo apt-get update -qq
        sudo apt-get install -y -qq bubblewrap
        sudo sysctl --ignore -w kernel.apparmor_restrict_unprivileged_userns=0
    - name: Run loop-factory
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMAND: ${{ inputs.command }}
        BASE: ${{ inputs.base }}
        PULL_BASE: ${{ github.event.pull_request.base.sha }}
        SPEC: ${{ inputs.spec }}
        ARGUMENTS: ${{ inputs.arguments }}
        GH_TOKEN: ${{ inputs.command == 'run' && inputs.token || '' }}
      run: |
        more=()
        while IFS= read -r line; do [ -z "$line" ] || more+=("$line"); done <<< "$ARGUMENTS"
        case "$COMMAND" in
          check)
            loop-factory check --format github ${BASE:+"--base=$BASE"} "${more[@]}"
            [ -z "$BASE" ] || loop-factory verify --base="$BASE"
            ;;
          prove)
            BASE=${BASE:-$PULL_BASE}
            loop-factory prove --format github ${BASE:+"--base=$BASE"} "${more[@]}" ${SPEC:+-- "$SPEC"}
            ;;
          run)
            if [ -n "$SPEC" ]; then more+=(-- "$SPEC"); elif [[ "$ARGUMENTS" != *--taskpack* && "$ARGUMENTS" != *--contract* ]]; then more+=(--all); fi
            loop-factory run "${more[@]}"
            ;;
          *)
            echo "::error::The input 'command' must be prove, check or run."
            exit 2
            ;;
        esac
