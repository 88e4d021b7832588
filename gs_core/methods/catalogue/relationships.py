"""Models on relationships between lines."""

from dataclasses import replace

from gs_core.domain.messages import phrase
from gs_core.methods.catalogue.effort import Effort
from gs_core.methods.catalogue.entry import (
    BREEDING_VALUES,
    FIXED_MARKERS,
    GPU,
    MARKER_EFFECTS,
    NON_ADDITIVE,
    ON_PLAIN_MEANS,
    RELIABILITY,
    SEVERAL_TRAITS,
    UNGENOTYPED,
    Entry,
)
from gs_core.methods.catalogue.settings import Choice, RealNumber, WholeNumber

ONE_KERNEL = Effort(fixed_seconds=0.03, call_seconds=0.06, cube_seconds=0.02, sample_seconds=0.3, pair_bytes=12)
TWO_KERNELS = Effort(fixed_seconds=0.1, call_seconds=0.15, cube_seconds=0.03, sample_seconds=1.2, pair_bytes=24)
ADDITIVE = replace(ONE_KERNEL, in_markers=True)
INBRED = Choice(
    "inbred",
    phrase("The lines are inbred"),
    default="no",
    help=phrase("Such as doubled haploids, which a pedigree cannot show."),
)
PEDIGREE_SHARE = RealNumber(
    "pedigree_share",
    phrase("Share of the pedigree"),
    default=0.05,
    low=0.001,
    high=0.99,
    help=phrase("In the blend with the markers."),
)

ENTRIES = (
    Entry(
        name="combined",
        title=phrase("Combined BLUP"),
        description=phrase(
            "The default. Weighs all the evidence in one model: each trial, a line's own records, markers and pedigree."
        ),
        paper="Henderson (1975), Biometrics 31:423",
        implementation="models.combined.model.Combined",
        needs=(),
        abilities=(RELIABILITY, MARKER_EFFECTS, UNGENOTYPED, BREEDING_VALUES, GPU),
        effort=Effort(
            fixed_seconds=0.1,
            call_seconds=0.02,
            cube_seconds=0.01,
            sample_seconds=0.5,
            record_seconds=0.03,
            pair_bytes=12,
            through_sample=True,
        ),
    ),
    Entry(
        name="gblup",
        title=phrase("GBLUP"),
        description=phrase(
            "The standard. Lines that share markers are expected to perform alike. Fast, and hard to beat."
        ),
        paper="VanRaden (2008), J. Dairy Sci. 91:4414",
        implementation="models.kernel.additive.GBLUP",
        needs=("relationships",),
        abilities=(RELIABILITY, MARKER_EFFECTS, ON_PLAIN_MEANS, GPU),
        effort=ADDITIVE,
    ),
    Entry(
        name="rrblup",
        title=phrase("RR-BLUP"),
        description=phrase("Gives every marker a small effect and adds them up. It ranks lines exactly as GBLUP does."),
        paper="Meuwissen, Hayes and Goddard (2001), Genetics 157:1819",
        implementation="models.kernel.additive.RRBLUP",
        abilities=(RELIABILITY, MARKER_EFFECTS, ON_PLAIN_MEANS, GPU),
        effort=ADDITIVE,
    ),
    Entry(
        name="rkhs",
        title=phrase("RKHS"),
        description=phrase(
            "Like GBLUP, but close relatives count for more, which can capture interactions between genes."
        ),
        paper="Gianola and van Kaam (2008), Genetics 178:2289",
        implementation="models.kernel.gaussian.RKHS",
        abilities=(RELIABILITY, NON_ADDITIVE, GPU),
        settings=(
            RealNumber(
                "bandwidth",
                phrase("Bandwidth"),
                default=2.0,
                low=0.05,
                high=20,
                help=phrase("Higher values heed only close relatives."),
            ),
        ),
        effort=ONE_KERNEL,
    ),
    Entry(
        name="multikernel",
        title=phrase("Multi-kernel"),
        description=phrase(
            "Weighs several kinds of likeness by REML: additive, Gaussian, dominance, pedigree and omics."
        ),
        paper="de los Campos et al. (2010), Genet. Res. 92:295",
        implementation="models.kernel.sums.MultiKernel",
        abilities=(RELIABILITY, NON_ADDITIVE),
        effort=Effort(fixed_seconds=0.15, call_seconds=0.15, cube_seconds=0.05, sample_seconds=2.2, pair_bytes=24),
    ),
    Entry(
        name="gblup-yang",
        title=phrase("GBLUP, Yang's G"),
        description=phrase("GBLUP in which rare alleles count as much as common ones."),
        paper="Yang et al. (2010), Nat. Genet. 42:565",
        implementation="models.kernel.sums.Yang",
        abilities=(RELIABILITY,),
        effort=Effort(fixed_seconds=0.05, call_seconds=0.3, cube_seconds=0.03, sample_seconds=0.3, pair_bytes=12),
    ),
    Entry(
        name="gblup-weighted",
        title=phrase("Trait-weighted GBLUP"),
        description=phrase(
            "GBLUP that gives more weight to the markers with the largest effects on this trait (BLUP|GA)."
        ),
        paper="Zhang et al. (2015), G3 5:615",
        implementation="models.kernel.sums.TraitWeighted",
        settings=(
            RealNumber(
                "top_share",
                phrase("Share of markers"),
                default=0.01,
                low=0.0001,
                high=1,
                help=phrase("Those with the largest effects."),
            ),
            RealNumber(
                "weight",
                phrase("Their weight"),
                default=0.1,
                low=0,
                high=0.99,
                help=phrase("The share of the relationships that is moved to them."),
            ),
        ),
        effort=Effort(fixed_seconds=0.1, call_seconds=0.35, cube_seconds=0.05, sample_seconds=0.6, pair_bytes=24),
    ),
    Entry(
        name="gblup-fixed",
        title=phrase("GBLUP with fixed markers"),
        description=phrase(
            "For known major genes: the markers or blocks that you name keep their full effect, and the rest is GBLUP."
        ),
        paper="Bernardo (2014), Crop Sci. 54:68",
        implementation="models.kernel.additive.FixedMarkers",
        abilities=(MARKER_EFFECTS, FIXED_MARKERS),
        effort=ONE_KERNEL,
    ),
    Entry(
        name="gblup-bagged",
        title=phrase("Bagged GBLUP"),
        description=phrase("The mean of GBLUPs on bootstrap samples of the lines."),
        paper="Gianola et al. (2014), PLoS ONE 9:e91693",
        implementation="models.kernel.additive.BaggedGBLUP",
        abilities=(MARKER_EFFECTS,),
        settings=(
            WholeNumber(
                "bags", phrase("Samples"), default=25, low=2, high=500, help=phrase("Each is drawn with replacement.")
            ),
        ),
        effort=Effort(fixed_seconds=0.1, call_seconds=0.1, cube_seconds=0.12, sample_seconds=0.4, pair_bytes=12),
    ),
    Entry(
        name="gblup-dominance",
        title=phrase("GBLUP with dominance"),
        description=phrase("For clones and hybrids, at any ploidy: adds the advantage of carrying different alleles."),
        paper="Vitezica, Varona and Legarra (2013), Genetics 195:1223",
        implementation="models.kernel.sums.Dominance",
        abilities=(RELIABILITY, NON_ADDITIVE),
        effort=Effort(fixed_seconds=0.1, call_seconds=0.5, cube_seconds=0.04, sample_seconds=1.2, pair_bytes=16),
    ),
    Entry(
        name="gblup-epistasis",
        title=phrase("GBLUP with epistasis"),
        description=phrase("Adds interactions between all pairs of markers."),
        paper="Jiang and Reif (2015), Genetics 201:759",
        implementation="models.kernel.sums.Epistasis",
        abilities=(RELIABILITY, NON_ADDITIVE),
        effort=TWO_KERNELS,
    ),
    Entry(
        name="gblup-omics",
        title=phrase("GBLUP with omics"),
        description=phrase(
            "Adds likeness in transcripts, metabolites, spectra or crop-model outputs, weighted by REML."
        ),
        paper="Riedelsheimer et al. (2012), Nat. Genet. 44:217",
        implementation="models.kernel.sums.Omics",
        needs=("genotypes", "omics"),
        abilities=(RELIABILITY, NON_ADDITIVE),
        effort=TWO_KERNELS,
    ),
    Entry(
        name="multitrait-gblup",
        title=phrase("Multi-trait GBLUP"),
        description=phrase(
            "Learns the traits together, so that a cheap trait can help a costly one. Shows their genetic correlations."
        ),
        paper="Jia and Jannink (2012), Genetics 192:1513",
        implementation="models.kernel.several_traits.MultiTraitGBLUP",
        abilities=(RELIABILITY, MARKER_EFFECTS, SEVERAL_TRAITS),
        effort=Effort(fixed_seconds=0.2, call_seconds=0.1, cube_seconds=0.2, sample_seconds=4, pair_bytes=32),
    ),
    Entry(
        name="hybrid",
        title=phrase("GCA + SCA"),
        description=phrase(
            "For hybrids: ranks every cross, tested or not, from its parents' general and specific combining abilities."
        ),
        paper="Technow et al. (2014), Genetics 197:1343",
        implementation="models.kernel.hybrids.CombiningAbility",
        needs=("parents",),
        abilities=(RELIABILITY, NON_ADDITIVE),
        effort=Effort(fixed_seconds=0.2, call_seconds=0.02, cube_seconds=0.04, sample_seconds=1.2, pair_bytes=24),
    ),
    Entry(
        name="pedigree-blup",
        title=phrase("Pedigree BLUP"),
        description=phrase(
            "Relatives are expected to perform alike. It needs no markers, and cannot tell untested sibs apart."
        ),
        paper="Henderson (1975), Biometrics 31:423",
        implementation="models.kernel.pedigree.PedigreeBLUP",
        needs=("pedigree",),
        abilities=(RELIABILITY, UNGENOTYPED),
        settings=(INBRED,),
        effort=Effort(fixed_seconds=0.1, cube_seconds=0.03, sample_seconds=0.3, pair_bytes=24),
    ),
    Entry(
        name="gblup-blended",
        title=phrase("GBLUP with pedigree"),
        description=phrase("GBLUP on a blend of the markers' and the pedigree's relationships."),
        paper="Goddard, Hayes and Meuwissen (2011), J. Anim. Breed. Genet. 128:409",
        implementation="models.kernel.pedigree.Blended",
        needs=("genotypes", "pedigree"),
        abilities=(RELIABILITY,),
        settings=(PEDIGREE_SHARE, INBRED),
        effort=Effort(fixed_seconds=0.1, call_seconds=0.06, cube_seconds=0.03, sample_seconds=0.3, pair_bytes=16),
    ),
    Entry(
        name="single-step",
        title=phrase("Single-step"),
        description=phrase(
            "Joins pedigree and markers, so that lines without markers both teach the model and are ranked."
        ),
        paper="Legarra, Aguilar and Misztal (2009), J. Dairy Sci. 92:4656",
        implementation="models.kernel.pedigree.SingleStep",
        needs=("genotypes", "pedigree"),
        abilities=(RELIABILITY, UNGENOTYPED),
        settings=(PEDIGREE_SHARE, INBRED),
        effort=Effort(fixed_seconds=0.2, call_seconds=0.2, cube_seconds=0.15, sample_seconds=0.4, pair_bytes=32),
    ),
    Entry(
        name="two-step",
        title=phrase("Two-step evaluation"),
        description=phrase("Pedigree BLUP first, then GBLUP on its deregressed values. Single-step approximates less."),
        paper="VanRaden et al. (2009), J. Dairy Sci. 92:16",
        implementation="models.kernel.pedigree.TwoStep",
        needs=("genotypes", "pedigree"),
        abilities=(MARKER_EFFECTS,),
        settings=(INBRED,),
        effort=Effort(fixed_seconds=0.2, call_seconds=0.06, cube_seconds=0.15, sample_seconds=0.6, pair_bytes=24),
    ),
)
