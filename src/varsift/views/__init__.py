"""Results as text, HTML, plots and reports. Users' text stays text in all of them."""
