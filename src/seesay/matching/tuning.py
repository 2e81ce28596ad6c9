"""The default method's settings."""

from types import SimpleNamespace

T = SimpleNamespace(
    lift=2.0, naxes=112, lowd=8, wh3=0.05, wh=0.15, sm=3, M=100, per=3, steps=6, mix=0.8, fw=0.0,
    mix2=0.25, fw2=0.2, rk=3.0, rl=2.0, nn=15, nnmax=1.0, nnp=0.5, cs=1.0, lo=0.3, mu=2.0, snn=0.5,
    dim=32, R=16, e0=0.4, e1=0.1, a0=0.3, a1=0.05, d0=0.5, d1=0.03, tau=0.9, R2=4, e2=0.1, a2=0.1,
    d2=0.05, cv=300.0, af=0.05, df=0.1, ro=0.4, pk=8.0, pm=0.7, post=(10, 16, 24), pn=0.0, R3=5, e3=0.08,
    e4=0.04, d3=0.1, d4=0.03, d5=0.02, a3=0.005, c3=0.2, tau3=0.9, fin=0.5, cw=1.0, hk=10, R4=4, sp=1, sd=1.0,
)  # fmt: skip
