"""A decision tree to look at: its nodes, the work behind each split, and pictures."""

from rulegen.trees.nodes import Node
from rulegen.trees.view import Tree, tree

__all__ = ["Node", "Tree", "tree"]
