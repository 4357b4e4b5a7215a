"""A snapshot stands in for its binary, in this release and in later ones."""
import base64
import random

import pytest

from support import VIEWS, by_name, run_tare, sizes, tare_error, tare_json

SOURCE = """
    #include "common.h"
    extern "C" int rand();
    namespace space { char table[SIZE] = {1}; int early = twice(rand()); }
    int dead(int x) { return x / SIZE; }
"""
FILES = {"common.h": "template <class T> T twice(T x) { return x + x; }", "data.cpp": SOURCE,
         "main.cpp": "int main() {}"}


@pytest.fixture(scope="module")
def builds(new_project):
    """Each snapshot has its binary's name, in another folder, so that reports can be equal."""
    project = new_project(FILES)
    project.build("old", "g++ -g -O1 -DSIZE=10 -z now data.cpp main.cpp")
    project.build("new", "g++ -g -O2 -DSIZE=5000 -rdynamic data.cpp main.cpp")
    project.run("ar rcs lib.a", *project.compile("g++ -g -DSIZE=7", ["data.cpp", "main.cpp"]))
    project.build("bare", "strip old")
    (project / "snapshots").mkdir()
    for name in ("old", "new", "lib.a", "data.o", "bare"):
        run_tare("snapshot", name, "-o", f"snapshots/{name}", cwd=project.root)
    return project


def assert_same(builds, *args, **options):
    assert (tare_json(*args, cwd=builds / "snapshots", warns=None, **options)
            == tare_json(*args, cwd=builds.root, warns=None, **options))


@pytest.mark.parametrize("view", [*VIEWS, "scope", "region", "symbol,section", "kind,unit,inline"])
def test_same_diff_as_the_binaries(builds, view):
    assert_same(builds, "diff", "old", "new", "--by", view)
    assert_same(builds, "diff", "data.o", "lib.a", "--by", view)
    assert_same(builds, "diff", "bare", "old", "new", "--by", view, "-n", 3)


def test_same_filters_and_gates(builds):
    assert_same(builds, "diff", "old", "new", "--filter", "^space::")
    assert_same(builds, "diff", "old", "new", "--check", "--max-growth", "1%", "--max-ram", 1,
                "--max-flash", 1, "--max-section", ".data=1", status=1)


@pytest.mark.parametrize("name", ["old", "lib.a", "bare"])
def test_same_flags_and_no_change_from_its_binary(builds, name):
    assert_same(builds, "flags", name)
    for view in VIEWS:
        report = tare_json("diff", builds / "snapshots" / name, builds / name, "--by", view,
                           "--check", warns=None)
        assert {row["status"] for row in report["rows"]} == {"unchanged"}, view
        assert report["side_effects"] == []


@pytest.mark.parametrize("name", ["new", "lib.a"])
@pytest.mark.parametrize("jobs", [1, 2, 7])
def test_reproducible(builds, tmp_path, name, jobs):
    run_tare("snapshot", name, "-j", jobs, "-o", tmp_path / "again", cwd=builds.root)
    assert (tmp_path / "again").read_bytes() == (builds / "snapshots" / name).read_bytes()


def refusal(builds, contents):
    path = builds.write({"damaged.tare": contents}) / "damaged.tare"
    message = tare_error("diff", path, builds / "new")
    assert "damaged.tare" in message
    return message


def test_truncated_or_extended(builds):
    good = (builds / "snapshots/old").read_bytes()
    for length in [0, 5, *range(14, 26), len(good) // 2, len(good) - 4, len(good) - 1]:
        refusal(builds, good[:length])
    refusal(builds, good + b"\n")


def test_flipped_bits(builds):
    good = (builds / "snapshots/old").read_bytes()
    expected = tare_json("diff", builds.write({"flipped": good}) / "flipped", builds / "new")
    numbers = random.Random(4)
    for offset in [*range(12, 28), *numbers.sample(range(len(good)), 40)]:
        bad = bytearray(good)
        bad[offset] ^= 1 << numbers.randrange(8)
        args = "diff", builds.write({"flipped": bytes(bad)}) / "flipped", builds / "new"
        # A compressed frame has a few bits that mean nothing.
        if run_tare(*args, status=None).returncode == 0:
            assert tare_json(*args) == expected, offset
        else:
            assert "flipped" in tare_error(*args)


def test_converted_line_ends_and_newer_versions(builds):
    good = (builds / "snapshots/old").read_bytes()
    assert "line ends" in refusal(builds, good.replace(b"\n", b"\r\n"))
    assert "newer" in refusal(builds, b"tare snapshot 999" + good[good.index(b"\n"):])


def test_a_snapshot_never_overwrites_its_binary(builds, project):
    contents = (builds / "old").read_bytes()
    path = project.write({"app": contents}) / "app"
    assert run_tare("snapshot", path, "-o", path, status=None).returncode in (2, 3)
    assert path.read_bytes() == contents


def test_version_1_still_opens(project):
    path = project.write({"v1.tare": base64.b85decode("".join(VERSION_1.split()))}) / "v1.tare"
    assert path.read_bytes().startswith(b"tare snapshot 1\n")
    for view, expected in {
        "symbol": {"geometry::table": (444, 400), "geometry::zeroed": (45, 200),
                   "main": (142, 113), "int geometry::twice<int>(int)": (106, 54)},
        "unit": {"tiny.cpp": (1712, 767)}, "template": {"geometry::twice<>": (106, 54)},
        "namespace": {"geometry": (595, 654)}, "kind": {"code": (362, 362)},
    }.items():
        report = tare_json("diff", path, path, "--by", view)
        assert sizes(report["old"]) == (17744, 3349)
        rows = by_name(report["rows"])
        assert {name: sizes(rows[name]["old"]) for name in expected} == expected
    flags = tare_json("flags", path)
    assert flags["libraries"] == ["libc.so.6"]
    assert {(fact["name"], fact["value"], fact["certainty"]) for fact in flags["facts"]} >= {
        ("compiler", "GCC 12.2.0", "recorded"), ("optimisation", "-O0", "recorded"),
        ("standard", "c++17", "recorded"), ("rtti", "off", "recorded"),
        ("gc-sections", "on", "inferred"), ("fortify", None, "unknown")}


# Never regenerate this: it stands for the baselines that users keep. It was made with
# `g++ -g -O0 -fno-rtti -ffile-prefix-map=$PWD=/src tiny.cpp -o tiny -Wl,--gc-sections` from:
#   namespace geometry {
#   int table[100] = {1};
#   int zeroed[50];
#   template <class T> T twice(T x) { return x + x; }
#   }
#   int main(int x, char **) { return geometry::twice(geometry::table[x]) + geometry::zeroed[x]; }
VERSION_1 = r"""
bYXI3AaibEaC2yHbRaPb04TLD{bXMjMNa_QddwM0z*cb%n66^FmDT?rkN`p;ih|&XEJET!UPJ(!Qf$DMq;HX}E!JAN-u5<Xl
>Tj3Q6lvu!H`2IE65k3oW>@EyjofNE<Kf=>=b+fd;yCA?Rs+C<}3iL($0=UaT2~RY&%c?8fohzjXQm-ckb+t;aF7l9H%F~T?
|1!V$ZbL4bFw#;KXnqB#Af{Eq$8Pi}ltw)#rsB@r`tO#<za8Ew{J59N+rB_|_Msm~&jyIZV~-VJHL0@sZ9d_$f~LMlla%qs?
f;;99VdA;qzp*>$5K0WXP{q$lA%njTa_JNud|Q5jF~O`)Bg_x9F~s4hvD<Ww;aTdnWjT<4hGoTZ^jb1YRej^?`8cJ|m$56_7
E)*}lBhUK{HJf2i8E<Ni!nqIH2vSXMaLEpCVlgYR#u2y>Img5pD8k$>s-bS3Zji@lpot&Sh3Wdr#*GALL4Nq?-t6S17!RyIu
<_(Xijz&jg&2=xj7reJ8G_R-5rDOOV6yDp^8)$o*Rh#A_@2$D=E7n={itL)ss^4j`O`lx+PD%;PX|&U{;b=G=StTJQA!k3+(
ewzq#_PJ#G3=&%+tSAG|7reFIas2++~{C5$?4p`Ypz{6F)@8AKCjBR`hT2pw<D_i{~w*tRR;Wj(PYrUEb{TmKN!tO-9e6byl
!lJFeJhxP*QOTtbV5)1~oOPi6~a;(9E&Mwh36{`Wm|vZYV$37z~O_H)qWv9uvd`QSAO}YAlo%puAncVp((yyWiSNG0SG2V%m
zsSnBjCHi9X|I^S#(7JFW?>U+y`?bdeN=9OcXCf#TZ_miJ2Zdu>jaI0-uJ$o|HmC44N5Sz$t4BJi?^*2DNMYoE1EX7CY$+|w
ryT<qG^WqZc&F0qjwSm=Y8%2xTdh;8qb1jOl;?5dQUD{ZxGm^&T-uZ{oB%FF9PD?d5y0@N@?rpDn(za^DH>4Vl>zJdc)pknn
Ttit8f@sLRF!a+yGz;>XnI48Rm_-`~sAul{WKWx`n45C7-1)BY-BH{(XJbd`+1nMI*%C|RYAlcSw%s;gqt4IXnnpLpEl%TZi
vXo%)i$HIhvGJd+Elx%rIeqkK6@LUZC+O&P=5VR%6mnA=Mi*DKIXeG(J0Y)y%HpNy>4#8)e40Y#h)J(YG-F>M<x?R8JRF_wO
m|YGMV@Cva$jLv$EoH$;iCE@7{Z9Xzqo9NkOudBuh!IN>aspNuo-Ur6gHaCAm_PtdeY%DNfI=-o7=tD#?@&PKyxFtRx##+_9
?i0Z@{ul1vHl%vdFe8F?L)svB}8n<z+t0D&d^TrFy@-E1jIR7rwmh#7estV|PDQ+?jd-KM6wDqH0x#U$KmwtV;0G<Ry60dnh
#OI2fsj<p)Dx1FP@lAEoP6nW=;fT{OtGflAw>#bT4D&n}eI5mZeeoO+UX|j|g3Y*C4sdLRdlTgzX%eytnDoIz_u9-xYq^cxW
O0uOSTW;;C)=cG$yf!oU0uND;sw7cts`JsOceY^;o=!T0AnvEiuDFMo-DqpV=*hNtJv9oW9JgCA$8(D6S>rywf*r@|Y!W}kn
`0B8rvki~&2?1j$f--B0zzWbIZaRY^c}ZzrwYb6IeArDb<+a>|02G_;iKEp!}ID`{E8+1e@lVu)wTH0`@WUuec%Vad>+^ezh
8;}eP0ODq+mlGkFLjeJW{Zs|6IUS>*#VxP~fOr0aLA`>D9V9S&+AWC_}_}HV?xDZ^KWwX#g95K@Cg?M9>AH!OZ7@qbbJwJ_r
p$*bE4U0#u;qg{G6J@;vYJRz<!G(h2E)bT2CG{NqY&)&b7hn*BSN5m9019pJ3AN?*#zcSAZN9gq(MAGCTn%#e~u@aHi5oCm0
D_MbB|g2Rlb=W`wmcnKhY#bp9R83Qsz|1v)k$&5x3B&=u_$Q1p8-=MR~5%4kwUMBtrV|<~mM(1LDp;73Lp9>*_Hi1G)rse|8
zUGH?RynV~qt1-XfPhhFHO5vCp76Y{i*aLaXQO)od!YaOFrW+joQQ5lT45)oskuTX+M=)dARSTX<u6QU#wO-xUN9XIR<rsK#
^nW|<rIS7_ociC($V_wV_|8v-lf9y#Pnom=e;QpK7oJvmN)(BVV?CXAK<}<`2sKCYku_;KEP|)zy9@JlQ;0<cL9NWsL?FRkR
cio5s@TGG8};fMnT1tgU$yMz{51mqMTC-p^*^@MHDnCNj5eE{Tl$lYy9~EMhJJ{<855o{!$G3lA0e66Q~I;<aOkDmP8WL!I8
)?8IK-k7k#E$ih#N(Wwq(O#ZOKL4wQ(*E+3FLR1ZU-bekvC;nn>d2E@PHH2>uRYSFY!#2+LFgkpz5bwUZgNtO{Mi})f_cNs%
;$aP$D_J|r3D$z#R8dONo&@!@S08SW3Su`aX(30r6%*l`>92gtaNET?KmP;B-LqeeAZjcPqhobB~xTWw19(>;qjRzN;Ev)!*
^-L^b^B}K3aK)=G+M{pyH<hYTf6xzZB}|I%o4CTqzR+SUb1_66e%M}YnkjVwJdTA@?XJQNE6-qOH~_!{NLxtI<sx#olvlsUc
@O#`Vu~sg{fgHArDJ9WqYISQ@mVzRi2$HT!OVMw34j_oh=fM3!0;Je_rspZiWZqkB_kbrg&n~Q6dZ!J<`0D+F$W-`_0uu0@R
Vw!xyV5CK<aR7yGv+Qt4utla92$ocg?d@$CyG~6bHuvf@_C{u_@N9hRGre1#S-;9p(Wi7znB~$ilrhG5-4ilV6AAeQ4}(Wny
+R9mSkli!!<uFlML@z>q~n*oZJt#j1r|CWx;x8W=ILOu37}!Xp$s<m{~jqpkteuJ~9@ARrks%3`t;cG^5Bxug$^Y*XB|Owa#
*><Kpzqa3CvbtRT}gr+q$Hqa;x?m7=UyoeA*>gKEgY=W4}-(>1kJP3ZnXrKtOOCiCBZsRvCeYZ(HI!K?baSO=kW^<!G0)o)7
Qi8>kQVBpnWN-@=T>-4D0(*gV^3AgVW5Y#KI$^1t05K0lt4G}-i{S<UP&hzojyRYI#~|2YT6SeATW1?G4}7w-RZ1(v%lLFr>
E|UI1R+-2n4q%J926%)9!^PTo0*}LA?g6a%lJUZkMa(J!<6VMgo39+X^Lih5dvyHPau$&YJm4&hX7JM7)GrkJQj6K;Zbs+hO
lv|8!l5nbaOVG0neujiF;rHI5aQX;e9~mRndGLtpu0F&d}_W%v$=8$2Kum9r^xHp0y))g5*D~uNiIag&bmH*)|xSZmwA{Pf}
zgulwgrqorXtp8;zN$R){?uL$GCKIWl;3Pu&??e6s
"""
