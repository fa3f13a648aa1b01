"""The candidates, behind one small protocol, with a file for each way of storing or making them."""
