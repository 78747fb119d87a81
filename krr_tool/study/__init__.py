"""From a Dataset to a Result. No sentence lives here: what the user should know is a Notice."""
