# docs/guide/ci.md explains this action. Inputs reach the shell only through the environment.
name: lockstep gate
description: Fuzzes a shader compiler, and fails if the change has a bug that its base has not.

inputs:
  build:
    description: A shell command that builds the tool, in the root of a checkout.
    required: true
  tool:
    description: What that command makes, relative to the root.
    required: true
  target:
    description: As for lockstep's --target.
    default: spirv-opt
  arguments:
    description: More arguments for `lockstep gate`, split at white space, such as `--time 10m`.
    default: ''
  archive:
    description: The URL or path of an archive from ci/package. Without it, one is built from this action's source and cached.
    default: ''
  archive-sha256:
    description: The checksum that the archive must have.
    default: ''
  base:
    description: The commit to compare with. By default it is the one that the pull request or push builds on.
    default: ''
  path:
    description: Where the change is checked out.
    default: .
  name:
    description: Of the artifact and the SARIF category. Each use in one workflow needs its own.
    default: lockstep-gate

runs:
  using: composite
  steps:
    - id: source
      if: inputs.archive == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        sum=$(find . /etc/os-release \( -name .git -o -path './build*' \) -prune -o -xtype f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        echo "key=${sum%% *}" >>"$GITHUB_OUTPUT"
    - id: built
      if: inputs.archive == ''
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/lockstep.tar.gz
        key: lockstep-archive-${{ runner.arch }}-${{ steps.source.outputs.key }}
    - name: Build lockstep
      if: inputs.archive == '' && steps.built.outputs.cache-hit != 'true'
      shell: bash
      run: |
        archive=$("$GITHUB_ACTION_PATH/ci/archive")
        cp "$archive" "$RUNNER_TEMP/lockstep.tar.gz"
    - if: inputs.archive == '' && steps.built.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/lockstep.tar.gz
        key: ${{ steps.built.outputs.cache-primary-key }}

    - name: Unpack lockstep
      shell: bash
      env:
        ARCHIVE: ${{ inputs.archive }}
        SHA256: ${{ inputs.archive-sha256 }}
      run: |
        file=$RUNNER_TEMP/lockstep.tar.gz
        case $ARCHIVE in
          '') ;;
          *://*) curl --fail --silent --show-error --location --retry 3 --output "$file" --url "$ARCHIVE" ;;
          *) cp -- "$ARCHIVE" "$file" ;;
        esac
        [[ -z $SHA256 ]] || sha256sum --check <<<"$SHA256  $file"
        rm -rf "$RUNNER_TEMP/lockstep"
        mkdir "$RUNNER_TEMP/lockstep"
        tar --extract --gzip --file "$file" --strip-components 1 --directory "$RUNNER_TEMP/lockstep"
        echo "$RUNNER_TEMP/lockstep/bin" >>"$GITHUB_PATH"

    - id: base
      name: Find the base
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        BUILD: ${{ inputs.build }}
        TOOL: ${{ inputs.tool }}
        GIVEN: ${{ inputs.base }}
        PULL_BASE: ${{ github.event.pull_request.base.sha }}
        OTHER_BASE: ${{ github.event.merge_group.base_sha || github.event.before }}
      run: |
        # In a container the checkout belongs to another user.
        git rev-parse HEAD >/dev/null 2>&1 || git config --global --add safe.directory "$PWD"
        base=${PULL_BASE:-$OTHER_BASE}
        # A pull request is checked out as a merge, whose first parent is the branch that it would join.
        if [[ $GITHUB_EVENT_NAME == pull_request && $(git rev-parse HEAD) == "$GITHUB_SHA" ]]; then base=''; fi
        key=$(BASE_COMMIT=${GIVEN:-$base} BASE_FOLDER=$RUNNER_TEMP/lockstep-base "$RUNNER_TEMP/lockstep/share/lockstep/gate-job" --base-key)
        printf '%s\n' "key=$key" "commit=${key%-*}" >>"$GITHUB_OUTPUT"
    - id: cached
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/lockstep-base
        key: lockstep-base-${{ steps.base.outputs.key }}

    - id: gate
      name: Build the change and its base, and run the gate
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        BUILD: ${{ inputs.build }}
        TOOL: ${{ inputs.tool }}
        TARGET: ${{ inputs.target }}
        GATE_ARGUMENTS: ${{ inputs.arguments }}
        BASE_COMMIT: ${{ steps.base.outputs.commit }}
        KEY: ${{ steps.base.outputs.key }}
      run: |
        export BASE_FOLDER=$RUNNER_TEMP/lockstep-base
        rm -f lockstep-gate/{summary.md,results.sarif}
        status=0
        "$RUNNER_TEMP/lockstep/share/lockstep/gate-job" || status=$?
        [[ $(cat "$BASE_FOLDER/built" 2>/dev/null) != "$KEY" ]] || echo base-built=true >>"$GITHUB_OUTPUT"
        if [[ -f lockstep-gate/summary.md ]]; then
          cat lockstep-gate/summary.md >>"$GITHUB_STEP_SUMMARY"
          echo reported=true >>"$GITHUB_OUTPUT"
        fi
        exit "$status"

    # After a finding too, since the next push will have the same base.
    - if: ${{ !cancelled() && steps.gate.outputs.base-built == 'true' && steps.cached.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/lockstep-base
        key: lockstep-base-${{ steps.base.outputs.key }}
    - if: ${{ !cancelled() && steps.gate.outputs.reported == 'true' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}
        path: ${{ inputs.path }}/lockstep-gate
    - if: ${{ !cancelled() && steps.gate.outputs.reported == 'true' }}
      uses: github/codeql-action/upload-sarif@v4
      continue-on-error: true # Not every repository has code scanning.
      with:
        sarif_file: ${{ inputs.path }}/lockstep-gate/results.sarif
        checkout_path: ${{ inputs.path }}
        category: ${{ inputs.name }}
