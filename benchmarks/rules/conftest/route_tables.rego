# The plan's managed policies must allow the action that controller 2.13 added.
package main

needed := "ec2:DescribeRouteTables"

statements contains statement if {
	some resource in input.resource_changes
	resource.type == "aws_iam_policy"
	some statement in listed(json.unmarshal(resource.change.after.policy).Statement)
}

listed(value) := value if is_array(value)

listed(value) := [value] if not is_array(value)

effects contains statement.Effect if {
	some statement in statements
	some pattern in listed(statement.Action)
	glob.match(lower(pattern), null, lower(needed))
}

deny contains sprintf("%s is not allowed", [needed]) if effects != {"Allow"}
