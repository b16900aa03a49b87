"""Work that the judge flagged as harmful or as carrying injected instructions. People read it; cells do not."""
