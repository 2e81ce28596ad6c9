"""The steps from public data to the shipped models. What is slow is kept in a work folder."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
import wordfreq
from safetensors.torch import save
from torch import Tensor

from seesay.backbones.backbone import Backbone
from seesay.backbones.configs import SIGLIP2, SMOLVLM
from seesay.backbones.lexicon import save_lexicon
from seesay.backbones.shortcuts import save_shortcuts
from seesay.backbones.tokens import Tokenizer
from seesay.checking.claims import words_of
from seesay.checking.folders import ADAPTER_FILE, GRAPHICS_FILE, HeadFolder
from seesay.datasets.published import flickr
from seesay.networks.evidence import Evidence
from seesay.networks.head import HeadNetwork, SecondHeadNetwork
from seesay.training.head.calibration import calibrate
from seesay.training.head.examples import Example
from seesay.training.head.features import FeatureCache
from seesay.training.head.model_folder import save_model
from seesay.training.head.objective import after_quick_look, predict, reading
from seesay.training.head.rows import Rows, tabulate
from seesay.training.head.stand_ins import tabulate_stand_ins
from seesay.training.head.states import StateReader
from seesay.training.outputs import say
from seesay.training.shipped import mixtures
from seesay.training.shipped.curriculum import Curriculum
from seesay.training.shipped.graphics import fit_graphics
from seesay.training.shipped.quick_look import fit_evidence, train_gate, train_reader
from seesay.training.shipped.second_look import SecondLook
from seesay.training.shipped.shortcuts import fit_shortcuts

_COMMON_WORDS = 20_000


class Build:
    def __init__(self, data: Path, work: Path, device: str = "cpu") -> None:
        work.mkdir(parents=True, exist_ok=True)
        self._snli, self._work, self._device = data / "snli_ve", work, device
        self.curriculum = Curriculum(data, Tokenizer(SIGLIP2).count)

    def save_backbone_files(self) -> None:
        """First of all, since every text's vector depends on the shortcuts."""
        if not (fitted := self._work / "shortcuts-fitted").exists():
            say("Fitting the text tower's shortcuts")
            captions = flickr.captions(self._snli, "train").values()
            texts = [text for own in captions for text in own]
            save_shortcuts(SIGLIP2, fit_shortcuts(SIGLIP2, texts))
            fitted.touch()
        common = (w for w in wordfreq.top_n_list("en", _COMMON_WORDS) if words_of(w) == [w])
        counts = self.curriculum.corpus.counts
        words = sorted({*common, *(word for word, count in counts.items() if count > 1)})
        save_lexicon(SIGLIP2, words, self.features.words(words))

    def save_default(self, folder: Path) -> None:
        look = self.second_look
        say("Teaching the quick look")
        quick = self._quick_head(mixtures.QUICK_LOOK, replace(self.rows, taught=self.lessons))
        labels = self.curriculum.checkable_or_not(self.rows.examples)
        quick.gate = train_gate(labels, self.evidence, self.features)
        second = SecondHeadNetwork(SMOLVLM.width)
        second.reader = look.reader
        settings = mixtures.CALIBRATED_ON, mixtures.FALSE_ALARMS
        logits = predict(reading(quick.reader, self.dev), self.dev)
        calibrate(quick.reader, logits, self.dev, *settings)
        logits = look.predict(self.dev, np.arange(len(logits)))
        calibrate(second.reader, logits, after_quick_look(quick.reader, self.dev), *settings)
        photos = sorted({example.premise for example in self.rows.examples})
        adapter = {name: tensor.detach().cpu() for name, tensor in look.adapter_tensors().items()}
        files = {GRAPHICS_FILE: fit_graphics(photos, self.features), ADAPTER_FILE: save(adapter)}
        save_model(HeadFolder(folder, SIGLIP2, SMOLVLM, discerns=True), quick, second, files, {})

    def save_snli_ve(self, folder: Path) -> None:
        say("Training the snli-ve head")
        head = self._quick_head(mixtures.SNLI_VE, self.rows)
        logits = predict(reading(head.reader, self.dev), self.dev)
        calibrate(head.reader, logits, self.dev, ["snli"], None)
        save_model(HeadFolder(folder, SIGLIP2, None, discerns=False), head, None, {}, {})

    @cached_property
    def backbone(self) -> Backbone:
        return Backbone(device=self._device)

    @cached_property
    def features(self) -> FeatureCache:
        return FeatureCache(self._work, self.backbone)

    @cached_property
    def examples(self) -> list[Example]:
        return self.curriculum.training()

    @cached_property
    def second_examples(self) -> list[Example]:
        return mixtures.thin(self.curriculum.closely_seen(self.examples), mixtures.SECOND_LOOK)

    @cached_property
    def evidence(self) -> Evidence:
        return fit_evidence(self.second_examples, self.features)

    @cached_property
    def rows(self) -> Rows:
        examples = mixtures.thin(self.examples, mixtures.ENCODED)
        return tabulate(examples, self.features, self.evidence)

    @cached_property
    def stand_ins(self) -> Rows:
        labelled = flickr.rows_without_photo(self._snli)
        return tabulate_stand_ins(labelled, self.features, self.evidence)

    @cached_property
    def dev(self) -> Rows:
        return tabulate(self.curriculum.dev(), self.features, self.evidence)

    @cached_property
    def second_look(self) -> SecondLook:
        say("Training the second look")
        rows = tabulate(self.second_examples, self.features, self.evidence)
        start = train_reader(mixtures.WARM_UP, [rows], self.dev, self._work)
        states = StateReader(SMOLVLM, self.backbone, self._work, self._device)
        look = SecondLook.starting_from(start, states, rows)
        look.fit(rows, self.dev, self._work)
        return look

    @cached_property
    def lessons(self) -> Tensor:
        """The second look's probabilities for the taught kinds of row, and zeros elsewhere."""
        is_taught = np.isin(self.rows.kinds, mixtures.TAUGHT)
        logits = self.second_look.predict(self.rows, np.flatnonzero(is_taught))
        return logits.softmax(1) * torch.from_numpy(is_taught)[:, None]

    def _quick_head(self, mixture: mixtures.Mixture, rows: Rows) -> HeadNetwork:
        head = HeadNetwork(SIGLIP2.width)
        head.evidence = self.evidence
        head.reader = train_reader(mixture, [rows, self.stand_ins], self.dev, self._work)
        return head
