name: webassay

on: pull_request

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # The pull request's merge commit, and the branch that it goes into.
      - name: Install webassay and a browser
        env:
          SOURCE: ${{ vars.WEBASSAY_SOURCE }}
        run: |
          : "${SOURCE:?Set the repository variable WEBASSAY_SOURCE to git+ and the address of webassay}"
          pipx install --python python3.12 "$SOURCE"
          webassay doctor --install-browser
      # Install what your application needs here, for example:
      # - run: pip install --requirement requirements.txt
      # An agent's own packages go beside webassay:
      # - run: pipx inject webassay PACKAGE
      - name: Fail if the score is worse than before
        # Pass on any keys and passwords that the agent and the tasks read:
        # env:
        #   OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        shell: bash # This sets pipefail, so that tee does not hide the gate's status.
        run: sh gate.sh HEAD^ | tee --append "$GITHUB_STEP_SUMMARY"
      - name: Keep the runs, for `webassay report`
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: runs
          path: results/gate
