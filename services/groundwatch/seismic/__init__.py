"""The seismic service: geophone samples in, one report per window out."""
