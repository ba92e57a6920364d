# The first token. Add one for each person and program; docs/access.md has the roles.
tokens:
  - name: admin
    token: ${secrets.ADMIN_TOKEN}
    roles: [operator, deployer, worker]
