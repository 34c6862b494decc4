package builtin

import (
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/decimal"
)

// A numberStyle is how some locales write numbers.
type numberStyle struct {
	point, separator string
	// group is the size of each group of digits but the last, which has three.
	group   int
	locales string
}

// numberStyles begins with the default.
var numberStyles = []numberStyle{
	{".", ",", 3, `en_US ar_AE ar_BH ar_DZ ar_EG ar_IN ar_IQ ar_JO ar_KW ar_LB ar_LY ar_MA ar_OM ar_QA ar_SD ar_SY
		ar_TN ar_YE en_AU en_CA en_GB en_NZ en_PH en_ZA en_ZW es_DO es_GT es_HN es_MX es_NI es_PA es_PE es_PR es_SV
		es_US gu_IN he_IL hi_IN ja_JP ko_KR ms_MY th_TH ur_PK zh_CN zh_HK zh_TW`},
	{",", ".", 3, `be_BY da_DK de_BE de_DE de_LU es_AR es_BO es_CL es_CO es_EC es_ES es_PY es_UY es_VE fo_FO hu_HU
		id_ID is_IS lt_LT mn_MN nb_NO no_NO ro_RO ru_UA sq_AL tr_TR uk_UA vi_VN`},
	{",", "", 3, `ca_ES de_AT el_GR eu_ES fr_BE fr_CA fr_CH fr_FR fr_LU gl_ES hr_HR it_IT nl_BE nl_NL pl_PL pt_BR
		pt_PT sl_SI`},
	{",", " ", 3, "bg_BG cs_CZ es_CR et_EE fi_FI lv_LV mk_MK ru_RU sk_SK sv_FI sv_SE"},
	{".", ",", 2, "en_IN ta_IN te_IN"},
	{".", "", 3, "ar_SA sr_RS"},
	{".", "'", 3, "de_CH"},
	{",", "'", 3, "it_CH rm_CH"},
}

func bindFormat(b *expr.Binding) (expr.Expr, error) {
	if err := convertArguments(b, takes(asMagnitude, asInt, asText.optional())); err != nil {
		return nil, err
	}
	digits := b.LengthOf(0)
	return b.Finish(value.StringType(digits+digits/3+2+decimal.MaxScale, b.AgreedCollation, b.AgreedCoercibility),
		expr.Leniently(formatNumber)), nil
}

func formatNumber(x expr.Invocation, args []value.Value) (value.Value, error) {
	style := &numberStyles[0]
	if len(args) > 2 {
		style = numberStyleOf(x, args[2].String())
	}
	if args[0].IsNull() || args[1].IsNull() {
		return value.Null, nil
	}
	number, scale := args[0], min(countOf(args[1]), decimal.MaxScale)
	if number.Kind() == value.KindDouble {
		number = value.Double(halfEven.double(number.Double(), scale)).WithScale(scale)
	} else {
		number = value.Decimal(number.Decimal().Round(scale))
	}
	return x.Text(style.apply(number.String())), nil
}

func numberStyleOf(x expr.Invocation, locale string) *numberStyle {
	for i, style := range numberStyles {
		for known := range strings.FieldsSeq(style.locales) {
			if strings.EqualFold(known, locale) {
				return &numberStyles[i]
			}
		}
	}
	x.Warn(sqlerr.UnknownLocale.New(locale))
	return &numberStyles[0]
}

func (s *numberStyle) apply(number string) string {
	unsigned := strings.TrimPrefix(number, "-")
	whole, fraction, hasFraction := strings.Cut(unsigned, ".")
	var groups []string
	for size := 3; len(whole) > size; size = s.group {
		whole, groups = whole[:len(whole)-size], append(groups, whole[len(whole)-size:])
	}
	groups = append(groups, whole)
	slices.Reverse(groups)
	text := number[:len(number)-len(unsigned)] + strings.Join(groups, s.separator)
	if hasFraction {
		text += s.point + fraction
	}
	return text
}
