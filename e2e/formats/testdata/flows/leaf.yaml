flow: leaf
nodes:
  late: {type: late}
