"""The picture of a threshold, and the views of a tree. They draw on `report.canvas`."""
