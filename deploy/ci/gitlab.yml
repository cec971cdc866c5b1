# For .gitlab-ci.yml: checks a repository's kernels on a shared ptxd, with no toolkit or GPU on the
# runner. Set the variables PTXD_URL and PTXD_TOKEN (masked), and name your own image.
kernels:
  image:
    name: registry.example.com/ptxd:0.1.0
    entrypoint: [""]
  script:
    - ptxc -arch=sm_80,sm_90 -Iinclude --werror --no-spills --format sarif -odir cubins kernels/*.cu >ptxc.sarif
  # Status 3 is the service's fault, and never a kernel's.
  retry: {max: 2, exit_codes: 3}
  artifacts:
    when: always
    paths: [cubins/, ptxc.sarif]
