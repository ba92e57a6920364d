# The first token. Add one for each person and program; docs/access.md has the roles.
tokens:
  - name: admin
    token: ${env.BRAID_ADMIN_TOKEN}
    roles: [operator, deployer, worker]
