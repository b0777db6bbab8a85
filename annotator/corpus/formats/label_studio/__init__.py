"""Label Studio's JSON: a list of tasks, each with its data and everyone's annotations."""

# Label Studio numbers the tasks that it imports afresh, so a context's id travels in the task's data.
ID_KEY = "rubricator_id"
