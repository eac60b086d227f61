"""All that differs between tasks, as one class for each: `classes`, `number`, `risk`, `survival`, `grades` and `rates`.

base                    what an objective must provide: for a list, or for a card
losses, newton          the link and derivatives of each loss of a sum, and how weights are fitted to any of them
choice                  which objective a table and its options call for
targets, row_losses     an objective as the arrays that kernels read: for growing a tree, and for searching for a list
events, curves, cuts    the parts of a risk: its event, its formula, and the cut that turns it into a class
"""
