"""Run folders as one HTML page. `render.write_report` is the way in."""
