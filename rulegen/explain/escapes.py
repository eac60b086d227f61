"""The regions with the fewest conditions that stay clear of a set of others: hitting sets, by branch and bound."""

from collections.abc import Iterator
from typing import NamedTuple

from rulegen.solver.variables import Region, Variable


class Narrowing(NamedTuple):
    """A region to narrow further, but never to within the cells of a variable that were `tried` before it."""

    region: Region
    tried: tuple[tuple[Variable, int], ...] = ()

    def meets(self, other: Region) -> bool:
        return all(self.region.get(variable, -1) & cells for variable, cells in other.items())

    def escapes(self, other: Region, may_grow: bool) -> Region:
        """For each variable that could take the region clear of another, the cells that it would be left."""
        found = {}
        for variable, cells in other.items():
            if may_grow or variable in self.region:
                left = self.region.get(variable, variable.stated) & ~cells
                if left and all(left & ~done for each, done in self.tried if each is variable):
                    found[variable] = left
        return found

    def least_growth(self, escapes: list[Region]) -> int:
        """Escapes that share no variable, with each other or the region, each need a condition of their own."""
        used, growth = set(self.region), 0
        for ways in escapes:
            if used.isdisjoint(ways):
                used.update(ways)
                growth += 1
        return growth

    def branches(self, ways: Region) -> Iterator["Narrowing"]:
        """Those that add no condition come first."""
        tried = self.tried
        for variable in sorted(ways, key=lambda variable: variable not in self.region):
            for cells in variable.stretches(ways[variable]):
                yield Narrowing(self.region | {variable: cells}, tried)
            tried += ((variable, ways[variable]),)
