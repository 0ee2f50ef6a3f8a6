# Both need `seatrial` on PATH: pre-commit cannot build one package of a Cargo workspace.
# Files are judged together, so the names of the changed ones are not passed.
- id: seatrial-gate
  name: seatrial gate
  description: Refuse a commit that breaks the cluster's access, or gains access without a waiver.
  entry: seatrial gate --base HEAD --staged --accept-new-waivers
  language: system
  pass_filenames: false
  always_run: true

- id: seatrial-check
  name: seatrial check
  description: Check that the policies, manifests and Terraform in the repository work together.
  entry: seatrial check
  language: system
  pass_filenames: false
  always_run: true
