"""Makes the shared libraries through which programs reach `pumice.cuda.api`."""
