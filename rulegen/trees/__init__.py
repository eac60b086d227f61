"""A decision tree to look at: its nodes, the work behind each split, and pictures."""

from rulegen.trees.view import Node, Tree, tree

__all__ = ["Node", "Tree", "tree"]
