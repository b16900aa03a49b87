name: lanes
description: A tissue with no model in it, which starts as one node.
kind: tissue
