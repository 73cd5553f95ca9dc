        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          # Ubuntu 24.04 and later keep bubblewrap from making a user namespace.
          sudo sysctl --ignore -w kernel.apparmor_restrict_unprivileged_userns=0
