"""The default method's settings."""

from types import SimpleNamespace

T = SimpleNamespace(
    lift=2.0, naxes=112, lowd=8, wh3=0.03, wh=0.12, sm=3, M=90, per=3, steps=8, mix=0.9, fw=-0.08,
    mix2=0.3, fw2=0.12, rk=2.3, rl=3.0, nn=19, nnmax=1.0, nnp=0.5, cs=1.0, lo=0.3, mu=1.0, snn=0.25,
    dim=30, R=16, e0=0.4, e1=0.1, a0=0.3, a1=0.04, d0=0.5, d1=0.03, tau=0.95, R2=3, e2=0.1, a2=0.1,
    d2=0.05, cv=1000.0, af=0.03, df=0.1, ro=0.5, pk=8.0, pm=0.7, post=(10, 16, 24), pn=0.0, R3=3, e3=0.08,
    e4=0.04, d3=0.15, d4=0.03, d5=0.015, a3=0.005, c3=0.12, tau3=0.9, fin=0.4, cw=0.9, hk=10, R4=4, sp=1, sd=1.0,
)  # fmt: skip
