// This file only keeps Go tools out of node_modules.
module github.com/braidflow/braid/runtime/console/web

go 1.26
