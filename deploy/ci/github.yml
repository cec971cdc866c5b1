# For .github/workflows/: checks a repository's kernels on a shared ptxd, with no toolkit or GPU on
# the runner. Set the variable PTXD_URL and the secret PTXD_TOKEN, and name your own image.
name: kernels
on: [push, pull_request]
permissions:
  contents: read

jobs:
  kernels:
    runs-on: ubuntu-latest
    container:
      image: registry.example.com/ptxd:0.1.0
      options: --user root # the checkout is written as root
    steps:
      - uses: actions/checkout@v4
      - name: Compile within budget
        env:
          PTXD_URL: ${{ vars.PTXD_URL }}
          PTXD_TOKEN: ${{ secrets.PTXD_TOKEN }}
        run: ptxc -arch=sm_80,sm_90 -Iinclude --werror --no-spills --format github -odir cubins kernels/*.cu
      - uses: actions/upload-artifact@v4
        with:
          name: cubins
          path: cubins
