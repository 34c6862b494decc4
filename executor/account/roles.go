package account

import (
	"cmp"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

// A role is an account that has been granted to others. They have its privileges, and those of the roles
// that it holds in turn, while it is active. No role holds itself, and one that is dropped leaves all its holders.

var (
	errUnknownID  = sqlerr.Define(3523, "HY000", "Unknown authorization ID %s")
	errNotGranted = sqlerr.Define(3530, "HY000", "%s is not granted to %s")
	errMandatory  = sqlerr.Define(3628, "HY000", "The role %s is a mandatory role and can't be revoked or dropped. "+
		"The restriction can be lifted by excluding the role identifier from the global variable mandatory_roles.")
	errRoleLoop = sqlerr.Define(4027, "HY000",
		"User account %s is directly or indirectly granted to the role %s. The GRANT would create a loop")
)

// A RoleGrant is a role that an account holds. With Admin, the account may grant and revoke it.
type RoleGrant struct {
	Name
	Admin bool `json:",omitempty"`
}

func compareNames(a, b Name) int {
	return cmp.Or(cmp.Compare(a.User, b.User), cmp.Compare(a.Host, b.Host))
}

func sortedNames(names []Name) []Name {
	return slices.Compact(slices.SortedFunc(slices.Values(names), compareNames))
}

// JoinNames spells a list of roles.
func JoinNames(names []Name) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = name.quoted()
	}
	return strings.Join(quoted, ",")
}

func (a *Account) findRole(role Name) (int, bool) {
	return slices.BinarySearchFunc(a.Roles, role, func(g RoleGrant, n Name) int { return compareNames(g.Name, n) })
}

func (a *Account) holds(role Name) bool {
	_, found := a.findRole(role)
	return found
}

func (a *Account) grantRole(role Name, admin bool) {
	if i, found := a.findRole(role); found {
		a.Roles[i].Admin = a.Roles[i].Admin || admin
	} else {
		a.Roles = slices.Insert(a.Roles, i, RoleGrant{role, admin})
	}
}

func (a *Account) revokeRole(role Name) {
	a.Roles = slices.DeleteFunc(a.Roles, func(g RoleGrant) bool { return g.Name == role })
	a.DefaultRoles = slices.DeleteFunc(a.DefaultRoles, func(n Name) bool { return n == role })
}

// holdersOf lists the accounts that hold a role, or have it by default because it is mandatory.
func (all accounts) holdersOf(role Name) (holders []Name) {
	for name, a := range all {
		if a.holds(role) || slices.Contains(a.DefaultRoles, role) {
			holders = append(holders, name)
		}
	}
	return holders
}

// reach lists, once each, the roles that exist among the given ones, and all that those hold.
func (all accounts) reach(roles []Name) (reached []*Account) {
	seen := map[Name]bool{}
	for queue := slices.Clone(roles); len(queue) > 0; queue = queue[1:] {
		if role := all[queue[0]]; role != nil && !seen[role.Name] {
			seen[role.Name], reached = true, append(reached, role)
			for _, g := range role.Roles {
				queue = append(queue, g.Name)
			}
		}
	}
	return reached
}

// activate returns a with the privileges of those of the roles that it holds, or that are mandatory.
func (all accounts) activate(a *Account, roles, mandatory []Name) *Account {
	if len(roles) == 0 {
		return a
	}
	merged := *a
	merged.Grants, merged.Roles, merged.mandatory = slices.Clone(a.Grants), slices.Clone(a.Roles), mandatory
	merged.active = slices.DeleteFunc(slices.Clone(roles), func(role Name) bool {
		return all[role] == nil || !a.holds(role) && !slices.Contains(mandatory, role)
	})
	for _, role := range all.reach(merged.active) {
		merged.Grants = append(merged.Grants, role.Grants...)
		for _, g := range role.Roles {
			if g.Admin {
				merged.grantRole(g.Name, true)
			}
		}
	}
	merged.Grants = combined(merged.Grants)
	return &merged
}

// ActiveRoles lists the roles whose privileges the account has been given.
func (a *Account) ActiveRoles() []Name { return a.active }

// Reach lists the given roles, and all that those hold.
func (r *Registry) Reach(roles []Name) []*Account { return r.current.Load().reach(roles) }

// A roleList is a value of mandatory_roles, and its names.
type roleList struct {
	text  string
	names []Name
}

// MandatoryRoles lists the roles that every account holds. No role that brings SYSTEM_USER is one.
func (r *Registry) MandatoryRoles() []Name {
	text, list := r.globals.Named("mandatory_roles").Str(), r.mandatory.Load()
	if text == "" {
		return nil
	}
	if list == nil || list.text != text {
		list = &roleList{text, sortedNames(new(Actor).namesOf(parse.Roles(text)))}
		r.mandatory.Store(list)
	}
	return slices.DeleteFunc(slices.Clone(list.names), func(role Name) bool {
		return r.Find(role) == nil || r.bringsSystemUser(role)
	})
}

func (r *Registry) bringsSystemUser(name Name) bool {
	return slices.ContainsFunc(r.Reach([]Name{name}), func(a *Account) bool { return a.Has(SystemUser) })
}

// AvailableRoles lists the roles that a stored account may activate.
func (r *Registry) AvailableRoles(a *Account) []Name {
	roles := r.MandatoryRoles()
	for _, g := range a.Roles {
		roles = append(roles, g.Name)
	}
	return sortedNames(roles)
}

// initialRoles are those that are active at login, and for the definer of a view or a program.
func (r *Registry) initialRoles(a *Account) []Name {
	if r.globals.Named("activate_all_roles_on_login").Int() != 0 {
		return r.AvailableRoles(a)
	}
	return a.DefaultRoles
}

// Using returns a stored account with the privileges of those of the roles that are available to it.
func (r *Registry) Using(a *Account, roles []Name) *Account {
	if len(roles) == 0 {
		return a
	}
	return r.current.Load().activate(a, roles, r.MandatoryRoles())
}

// WithAllRoles returns an account with every privilege that it could have, or none if it has been dropped.
func (r *Registry) WithAllRoles(name Name) *Account {
	a := cmp.Or(r.Find(name), &Account{Name: name})
	return r.Using(a, r.AvailableRoles(a))
}

// Choose returns the roles of a stored account that a statement means. It fails for one that is not available.
func (actor *Actor) Choose(a *Account, choice parse.RoleChoice) ([]Name, error) {
	available, named := actor.Accounts.AvailableRoles(a), sortedNames(actor.namesOf(choice.Roles))
	switch {
	case choice.Default:
		return a.DefaultRoles, nil
	case choice.All:
		return slices.DeleteFunc(available, func(role Name) bool { return slices.Contains(named, role) }), nil
	}
	for _, role := range named {
		if !slices.Contains(available, role) {
			return nil, errNotGranted.New(role.quoted(), a.quoted())
		}
	}
	return named, nil
}

// CreateRole is CREATE ROLE, which makes an account that nobody can log in to.
func (e Editor) CreateRole(n *parse.CreateRole) error {
	for _, name := range e.namesOf(n.Roles) {
		if name.User == "" {
			return errOperationFailed.New("CREATE ROLE", "anonymous user")
		}
		role, err := e.create(name, "CREATE ROLE", n.IfNotExists)
		if err != nil {
			return err
		}
		if role != nil {
			role.Locked, role.Password.Expired = true, true
		}
	}
	return nil
}

// DropRole is DROP ROLE.
func (e Editor) DropRole(n *parse.DropRole) error { return e.drop(n.Roles, "DROP ROLE", n.IfExists) }

func (e Editor) refuseMandatory(role Name) error {
	if slices.Contains(e.Accounts.MandatoryRoles(), role) {
		return errMandatory.New(role.quoted())
	}
	return nil
}

// GrantRoles is GRANT of roles.
func (e Editor) GrantRoles(n *parse.GrantRoles) error {
	for _, name := range e.namesOf(n.Users) {
		if e.all[name] == nil {
			return errUnknownID.New(name.quoted())
		}
		for _, role := range e.namesOf(n.Roles) {
			switch {
			case e.all[role] == nil:
				return errUnknownID.New(role.quoted())
			case name.User == "" || role.User == "":
				return errOperationFailed.New("GRANT ROLE", "anonymous user")
			case slices.Contains(e.all.reach([]Name{role}), e.all[name]):
				return errRoleLoop.New(name.quoted(), role.quoted())
			}
			e.change(name).grantRole(role, n.WithAdmin)
		}
	}
	return nil
}

// RevokeRoles is REVOKE of roles.
func (e Editor) RevokeRoles(n *parse.RevokeRoles) error {
	for _, name := range e.namesOf(n.Users) {
		if e.all[name] == nil && n.IgnoreUnknownUser {
			e.Diagnostics.Warn(errNoSuchID.New(name.User))
			continue
		}
		if e.all[name] == nil {
			return errUnknownID.New(name.quoted())
		}
		for _, role := range e.namesOf(n.Roles) {
			err := e.refuseMandatory(role)
			if e.all[role] == nil {
				err = errUnknownID.New(role.quoted())
			}
			switch {
			case err == nil:
				e.change(name).revokeRole(role)
			case n.IfExists:
				e.Diagnostics.Warn(sqlerr.From(err))
			default:
				return err
			}
		}
	}
	return nil
}

// SetDefaultRole is SET DEFAULT ROLE.
func (e Editor) SetDefaultRole(n *parse.SetDefaultRole) error {
	for _, name := range e.namesOf(n.Users) {
		if e.all[name] == nil && (n.IfExists || len(n.Roles) == 0) {
			continue
		}
		if e.all[name] == nil {
			return errUnknownID.New(name.quoted())
		}
		roles, err := e.Choose(e.all[name], n.RoleChoice)
		if err != nil {
			return err
		}
		e.change(name).DefaultRoles = roles
	}
	return nil
}
