"""Models on relationships between lines."""

from dataclasses import replace

from gs_core.methods.catalogue.entry import (
    BREEDING_VALUES,
    FIXED_MARKERS,
    MARKER_EFFECTS,
    NON_ADDITIVE,
    ON_PLAIN_MEANS,
    RELIABILITY,
    SEVERAL_TRAITS,
    UNGENOTYPED,
    Effort,
    Entry,
)
from gs_core.methods.catalogue.settings import Choice, RealNumber, WholeNumber

ONE_KERNEL, TWO_KERNELS = Effort(0.03, 0.06, 0.02, 0.3, pair=12), Effort(0.1, 0.15, 0.03, 1.2, pair=24)
ADDITIVE = replace(ONE_KERNEL, in_markers=True)
INBRED = Choice(
    "inbred", "The lines are inbred", default="no", help="Such as doubled haploids, which a pedigree cannot show."
)
PEDIGREE_SHARE = RealNumber(
    "pedigree_share", "Share of the pedigree", default=0.05, low=0.001, high=0.99, help="In the blend with the markers."
)

ENTRIES = (
    Entry(
        "combined",
        "Combined BLUP",
        "The default. Weighs all the evidence in one model: each trial, a line's own records, markers and pedigree.",
        "Henderson (1975), Biometrics 31:423",
        "models.combined.model.Combined",
        needs=(),
        abilities=(RELIABILITY, MARKER_EFFECTS, UNGENOTYPED, BREEDING_VALUES),
        effort=Effort(0.1, 0.02, 0.01, 0.5, 0.03, pair=12, through_sample=True),
    ),
    Entry(
        "gblup",
        "GBLUP",
        "The standard. Lines that share markers are expected to perform alike. Fast, and hard to beat.",
        "VanRaden (2008), J. Dairy Sci. 91:4414",
        "models.kernel.additive.GBLUP",
        needs=("relationships",),
        abilities=(RELIABILITY, MARKER_EFFECTS, ON_PLAIN_MEANS),
        effort=ADDITIVE,
    ),
    Entry(
        "rrblup",
        "RR-BLUP",
        "Gives every marker a small effect and adds them up. It ranks lines exactly as GBLUP does.",
        "Meuwissen, Hayes and Goddard (2001), Genetics 157:1819",
        "models.kernel.additive.RRBLUP",
        abilities=(RELIABILITY, MARKER_EFFECTS, ON_PLAIN_MEANS),
        effort=ADDITIVE,
    ),
    Entry(
        "rkhs",
        "RKHS",
        "Like GBLUP, but close relatives count for more, which can capture interactions between genes.",
        "Gianola and van Kaam (2008), Genetics 178:2289",
        "models.kernel.gaussian.RKHS",
        abilities=(
            RELIABILITY,
            NON_ADDITIVE,
        ),
        settings=(
            RealNumber(
                "bandwidth",
                "Bandwidth",
                default=2.0,
                low=0.05,
                high=20,
                help="Higher values heed only close relatives.",
            ),
        ),
        effort=ONE_KERNEL,
    ),
    Entry(
        "multikernel",
        "Multi-kernel",
        "Weighs several kinds of likeness by REML: additive, Gaussian, dominance, pedigree and omics.",
        "de los Campos et al. (2010), Genet. Res. 92:295",
        "models.kernel.sums.MultiKernel",
        abilities=(
            RELIABILITY,
            NON_ADDITIVE,
        ),
        effort=Effort(0.15, 0.15, 0.05, 2.2, pair=24),
    ),
    Entry(
        "gblup-yang",
        "GBLUP, Yang's G",
        "GBLUP in which rare alleles count as much as common ones.",
        "Yang et al. (2010), Nat. Genet. 42:565",
        "models.kernel.sums.Yang",
        abilities=(RELIABILITY,),
        effort=Effort(0.05, 0.3, 0.03, 0.3, pair=12),
    ),
    Entry(
        "gblup-weighted",
        "Trait-weighted GBLUP",
        "GBLUP that gives more weight to the markers with the largest effects on this trait (BLUP|GA).",
        "Zhang et al. (2015), G3 5:615",
        "models.kernel.sums.TraitWeighted",
        settings=(
            RealNumber(
                "top_share",
                "Share of markers",
                default=0.01,
                low=0.0001,
                high=1,
                help="Those with the largest effects.",
            ),
            RealNumber(
                "weight",
                "Their weight",
                default=0.1,
                low=0,
                high=0.99,
                help="The share of the relationships that is moved to them.",
            ),
        ),
        effort=Effort(0.1, 0.35, 0.05, 0.6, pair=24),
    ),
    Entry(
        "gblup-fixed",
        "GBLUP with fixed markers",
        "For known major genes: the markers or blocks that you name keep their full effect, and the rest is GBLUP.",
        "Bernardo (2014), Crop Sci. 54:68",
        "models.kernel.additive.FixedMarkers",
        abilities=(MARKER_EFFECTS, FIXED_MARKERS),
        effort=ONE_KERNEL,
    ),
    Entry(
        "gblup-bagged",
        "Bagged GBLUP",
        "The mean of GBLUPs on bootstrap samples of the lines.",
        "Gianola et al. (2014), PLoS ONE 9:e91693",
        "models.kernel.additive.BaggedGBLUP",
        abilities=(MARKER_EFFECTS,),
        settings=(WholeNumber("bags", "Samples", default=25, low=2, high=500, help="Each is drawn with replacement."),),
        effort=Effort(0.1, 0.1, 0.12, 0.4, pair=12),
    ),
    Entry(
        "gblup-dominance",
        "GBLUP with dominance",
        "For clones and hybrids, at any ploidy: adds the advantage of carrying different alleles.",
        "Vitezica, Varona and Legarra (2013), Genetics 195:1223",
        "models.kernel.sums.Dominance",
        abilities=(
            RELIABILITY,
            NON_ADDITIVE,
        ),
        effort=Effort(0.1, 0.5, 0.04, 1.2, pair=16),
    ),
    Entry(
        "gblup-epistasis",
        "GBLUP with epistasis",
        "Adds interactions between all pairs of markers.",
        "Jiang and Reif (2015), Genetics 201:759",
        "models.kernel.sums.Epistasis",
        abilities=(
            RELIABILITY,
            NON_ADDITIVE,
        ),
        effort=TWO_KERNELS,
    ),
    Entry(
        "gblup-omics",
        "GBLUP with omics",
        "Adds likeness in transcripts, metabolites, spectra or crop-model outputs, weighted by REML.",
        "Riedelsheimer et al. (2012), Nat. Genet. 44:217",
        "models.kernel.sums.Omics",
        needs=("genotypes", "omics"),
        abilities=(
            RELIABILITY,
            NON_ADDITIVE,
        ),
        effort=TWO_KERNELS,
    ),
    Entry(
        "multitrait-gblup",
        "Multi-trait GBLUP",
        "Learns the traits together, so that a cheap trait can help a costly one. Shows their genetic correlations.",
        "Jia and Jannink (2012), Genetics 192:1513",
        "models.kernel.several_traits.MultiTraitGBLUP",
        abilities=(
            RELIABILITY,
            MARKER_EFFECTS,
            SEVERAL_TRAITS,
        ),
        effort=Effort(0.2, 0.1, 0.2, 4, pair=32),
    ),
    Entry(
        "hybrid",
        "GCA + SCA",
        "For hybrids: ranks every cross, tested or not, from its parents' general and specific combining abilities.",
        "Technow et al. (2014), Genetics 197:1343",
        "models.kernel.hybrids.CombiningAbility",
        needs=("parents",),
        abilities=(
            RELIABILITY,
            NON_ADDITIVE,
        ),
        effort=Effort(0.2, 0.02, 0.04, 1.2, pair=24),
    ),
    Entry(
        "pedigree-blup",
        "Pedigree BLUP",
        "Relatives are expected to perform alike. It needs no markers, and cannot tell untested sibs apart.",
        "Henderson (1975), Biometrics 31:423",
        "models.kernel.pedigree.PedigreeBLUP",
        needs=("pedigree",),
        abilities=(
            RELIABILITY,
            UNGENOTYPED,
        ),
        settings=(INBRED,),
        effort=Effort(0.1, 0, 0.03, 0.3, pair=24),
    ),
    Entry(
        "gblup-blended",
        "GBLUP with pedigree",
        "GBLUP on a blend of the markers' and the pedigree's relationships.",
        "Goddard, Hayes and Meuwissen (2011), J. Anim. Breed. Genet. 128:409",
        "models.kernel.pedigree.Blended",
        needs=("genotypes", "pedigree"),
        abilities=(RELIABILITY,),
        settings=(PEDIGREE_SHARE, INBRED),
        effort=Effort(0.1, 0.06, 0.03, 0.3, pair=16),
    ),
    Entry(
        "single-step",
        "Single-step",
        "Joins pedigree and markers, so that lines without markers both teach the model and are ranked.",
        "Legarra, Aguilar and Misztal (2009), J. Dairy Sci. 92:4656",
        "models.kernel.pedigree.SingleStep",
        needs=("genotypes", "pedigree"),
        abilities=(
            RELIABILITY,
            UNGENOTYPED,
        ),
        settings=(PEDIGREE_SHARE, INBRED),
        effort=Effort(0.2, 0.2, 0.15, 0.4, pair=32),
    ),
    Entry(
        "two-step",
        "Two-step evaluation",
        "Pedigree BLUP first, then GBLUP on its deregressed values. Single-step approximates less.",
        "VanRaden et al. (2009), J. Dairy Sci. 92:16",
        "models.kernel.pedigree.TwoStep",
        needs=("genotypes", "pedigree"),
        abilities=(MARKER_EFFECTS,),
        settings=(INBRED,),
        effort=Effort(0.2, 0.06, 0.15, 0.6, pair=24),
    ),
)
