package mesosapi

import (
	"errors"
	"fmt"

	"github.com/gogo/protobuf/proto"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/roles"
)

// Offer constraints came after mesos-go's last release, so a call is read a second
// time, into these messages.
type (
	constrainedCall struct {
		Subscribe       *constrained `protobuf:"bytes,3,opt" json:"subscribe"`
		UpdateFramework *constrained `protobuf:"bytes,19,opt" json:"update_framework"`
	}
	constrained struct {
		Constraints *offerConstraints `protobuf:"bytes,3,opt" json:"offer_constraints"`
	}
	offerConstraints struct {
		ByRole map[string]*roleConstraints `protobuf:"bytes,1,rep" protobuf_key:"bytes,1,opt" protobuf_val:"bytes,2,opt" json:"role_constraints"`
	}
	roleConstraints struct {
		Groups []*constraintGroup `protobuf:"bytes,1,rep" json:"groups"`
	}
	constraintGroup struct {
		Constraints []*attributeConstraint `protobuf:"bytes,1,rep" json:"attribute_constraints"`
	}
	attributeConstraint struct {
		Selector  *selector  `protobuf:"bytes,1,opt" json:"selector"`
		Predicate *predicate `protobuf:"bytes,2,opt" json:"predicate"`
	}
	selector struct {
		Pseudo *pseudoattribute `protobuf:"varint,1,opt" json:"pseudoattribute_type"`
		Name   *string          `protobuf:"bytes,2,opt" json:"attribute_name"`
	}
	predicate struct {
		Exists     *struct{} `protobuf:"bytes,1,opt" json:"exists"`
		NotExists  *struct{} `protobuf:"bytes,2,opt" json:"not_exists"`
		Equals     *text     `protobuf:"bytes,3,opt" json:"text_equals"`
		NotEquals  *text     `protobuf:"bytes,4,opt" json:"text_not_equals"`
		Matches    *pattern  `protobuf:"bytes,5,opt" json:"text_matches"`
		NotMatches *pattern  `protobuf:"bytes,6,opt" json:"text_not_matches"`
	}
	text struct {
		Value string `protobuf:"bytes,1,opt" json:"value"`
	}
	pattern struct {
		Regex string `protobuf:"bytes,1,opt" json:"regex"`
	}
)

func (c *constrainedCall) Reset()       { *c = constrainedCall{} }
func (*constrainedCall) String() string { return "a call's offer constraints" }
func (*constrainedCall) ProtoMessage()  {}

// A pseudoattribute is a property of an agent. Here each is a plain attribute.
type pseudoattribute int32

var (
	pseudoattributes = map[string]int32{"HOSTNAME": 1, "REGION": 2, "ZONE": 3}
	attributeNames   = map[pseudoattribute]string{1: state.HostAttribute, 2: "region", 3: "zone"}
)

func (p *pseudoattribute) UnmarshalJSON(data []byte) error {
	value, err := proto.UnmarshalJSONEnum(pseudoattributes, data, "pseudoattribute_type")
	*p = pseudoattribute(value)
	return err
}

func (c *constrained) byRole() (map[roles.Path]placement.Constraint, error) {
	if c == nil || c.Constraints == nil {
		return nil, nil
	}
	all := map[roles.Path]placement.Constraint{}
	for role, constraints := range c.Constraints.ByRole {
		constraint, err := constraints.compile()
		if err != nil {
			return nil, fmt.Errorf("offer_constraints of role %.64q: %w", role, err)
		}
		all[roles.Path(role)] = constraint
	}
	return all, nil
}

func (r *roleConstraints) compile() (none placement.Constraint, err error) {
	if r == nil || len(r.Groups) == 0 {
		return none, missing("groups")
	}
	groups := make([]placement.Constraint, len(r.Groups))
	for i, group := range r.Groups {
		if group == nil || len(group.Constraints) == 0 {
			return none, missing("attribute_constraints")
		}
		conditions := make([]placement.Condition, len(group.Constraints))
		for j, c := range group.Constraints {
			if conditions[j], err = c.condition(); err != nil {
				return none, err
			}
		}
		if groups[i], err = placement.Require(conditions...); err != nil {
			return none, err
		}
	}
	return placement.AnyOf(groups...), nil
}

func (a *attributeConstraint) condition() (c placement.Condition, err error) {
	if a == nil || a.Selector == nil || a.Predicate == nil {
		return c, missing("a selector or a predicate")
	}
	switch s := a.Selector; {
	case s.Name != nil && s.Pseudo == nil:
		c.Name = *s.Name
	case s.Name == nil && s.Pseudo != nil && attributeNames[*s.Pseudo] != "":
		c.Name = attributeNames[*s.Pseudo]
	default:
		return c, errors.New("a selector needs either attribute_name or a known pseudoattribute_type")
	}
	switch p := a.Predicate; {
	case p.Exists != nil:
		c.Op = placement.Exists
	case p.NotExists != nil:
		c.Op = placement.NotExists
	case p.Equals != nil:
		c.Op, c.Value = placement.Equals, p.Equals.Value
	case p.NotEquals != nil:
		c.Op, c.Value = placement.NotEquals, p.NotEquals.Value
	case p.Matches != nil:
		c.Op, c.Value = placement.Matches, p.Matches.Regex
	case p.NotMatches != nil:
		c.Op, c.Value = placement.NotMatches, p.NotMatches.Regex
	default:
		return c, errors.New("a predicate is of no known kind")
	}
	return c, nil
}
