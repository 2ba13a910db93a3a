"""Every descriptor, with its family, unit and meaning. Commands, reports and docs read this."""

from parakh.descriptors import energy, phase, prosody, spectral, tonal

# Raise this when a descriptor's value changes: stored tables and fitted models then lapse.
VERSION = 1

FAMILIES = (tonal.FAMILY, spectral.FAMILY, phase.FAMILY, energy.FAMILY, prosody.FAMILY)
DESCRIPTORS = {each.name: each for family in FAMILIES for each in family.descriptors}
FAMILY_OF = {each.name: family.name for family in FAMILIES for each in family.descriptors}
