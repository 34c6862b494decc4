package bind

import (
	"bytes"
	"reflect"
	"testing"
)

// TestKeyHoldsEverySetting fails when a field that binding can read is left out of a cached plan's key.
func TestKeyHoldsEverySetting(t *testing.T) {
	zero := new(Settings).AppendKey(nil)
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Settings]()) {
		if field.Anonymous || !field.IsExported() {
			continue
		}
		var s Settings
		switch v := reflect.ValueOf(&s).Elem().FieldByIndex(field.Index); {
		case v.CanInt():
			v.SetInt(1)
		case v.CanUint():
			v.SetUint(1)
		case v.Kind() == reflect.Bool:
			v.SetBool(true)
		default:
			v.SetString("x")
		}
		if bytes.Equal(s.AppendKey(nil), zero) {
			t.Errorf("the key leaves out %s", field.Name)
		}
	}
}
