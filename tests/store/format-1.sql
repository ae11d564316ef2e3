BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('v3.2.0.a');
CREATE TABLE studies (
	study_id INTEGER NOT NULL, 
	study_name VARCHAR(512) NOT NULL, 
	PRIMARY KEY (study_id)
);
INSERT INTO "studies" VALUES(1,'old');
INSERT INTO "studies" VALUES(2,'old-confirm');
CREATE TABLE study_directions (
	study_direction_id INTEGER NOT NULL, 
	direction VARCHAR(8) NOT NULL, 
	study_id INTEGER NOT NULL, 
	objective INTEGER NOT NULL, 
	PRIMARY KEY (study_direction_id), 
	UNIQUE (study_id, objective), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "study_directions" VALUES(1,'MAXIMIZE',1,0);
INSERT INTO "study_directions" VALUES(2,'MAXIMIZE',2,0);
CREATE TABLE study_system_attributes (
	study_system_attribute_id INTEGER NOT NULL, 
	study_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (study_system_attribute_id), 
	UNIQUE (study_id, "key"), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "study_system_attributes" VALUES(1,1,'lrsearch:worker:0','{"number": 0, "host": "example", "pid": 13053, "device": "cpu", "engine": "fused", "beats": 7, "seen": 1798877891.4118202, "left": true}');
INSERT INTO "study_system_attributes" VALUES(2,1,'lrsearch:published','{"serial": 8, "state": "ded269eda8144e5e", "pieces": {"note": "6d0e8c413676fda8", "Intermediate values": "f9b3ad9198b9f907", "schedule-rates": "4686a7be4a2b8dfa", "schedule-scores": "c76d1b9855f561c6"}}');
INSERT INTO "study_system_attributes" VALUES(3,1,'dashboard:plot_data:schedule-scores:0','"{\"data\":[{\"uid\":\"accuracy-3\",\"name\":\"cosine #3\",\"legendgroup\":\"3\",\"mode\":\"lines\",\"line\":{\"color\":\"#2f7de1\",\"dash\":\"solid\",\"width\":3},\"hovertemplate\":\"%{fullData.name}<br>epoch %{x:.3~r}: %{y:.4~g}<extra></extra>\",\"x\":[1,2],\"y\":[0.851,0.8817],\"yaxis\":\"y\"},{\"uid\":\"accuracy-6\",\"name\":\"cosine #6\",\"legendgroup\":\"6\",\"mode\":\"lines\",\"line\":{\"color\":\"#2f7de1\",\"dash\":\"8px,4px\",\"width\":1.7},\"hovertemplate\":\"%{fullData.name}<br>epoch %{x:.3~r}: %{y:.4~g}<extra></extra>\",\"x\":[1,2],\"y\":[0.8482,0.8793],\"yaxis\":\"y\"},{\"uid\":\"accuracy-2\",\"name\":\"constant #2\",\"legendgroup\":\"2\",\"mode\":\"lines\",\"line\":{\"color\":\"#80868b\",\"dash\":\"solid\",\"width\":1.7},\"hovertemplate\":\"%{fullData.name}<br>epoch %{x:.3~r}: %{y:.4~g}<extra></extra>\",\"x\":[1,2],\"y\":[0.8483,0.8727],\"yaxis\":\"y\"},{\"uid\":\"accuracy-1\",\"name\":\"patient\",\"legendgroup\":\"1\",\"mode\":\"lines\",\"line\":{\"color\":\"#d43420\",\"dash\":\"solid\",\"width\":1.7},\"hovertemplate\":\"%{fullData.name}<br>epoch %{x:.3~r}: %{y:.4~g}<extra></extra>\",\"x\":[1,2],\"y\":[0.8488,0.8549],\"yaxis\":\"y\"}],\"layout\":{\"uirevision\":\"kept\",\"paper_bgcolor\":\"rgba(0,0,0,0)\",\"plot_bgcolor\":\"rgba(0,0,0,0)\",\"font\":{\"family\":\"system-ui, -apple-system, ''Segoe UI'', Roboto, sans-serif\",\"size\":11,\"color\":\"#80868b\"},\"margin\":{\"l\":56,\"r\":12,\"t\":64,\"b\":40},\"hovermode\":\"closest\",\"showlegend\":true,\"legend\":{\"orientation\":\"h\",\"x\":0,\"y\":-0.16,\"yanchor\":\"top\"},\"modebar\":{\"bgcolor\":\"rgba(0,0,0,0)\",\"color\":\"#80868b\",\"activecolor\":\"#80868b\",\"orientation\":\"v\"},\"xaxis\":{\"title\":{\"text\":\"Epoch\",\"standoff\":8},\"gridcolor\":\"rgba(128,134,139,0.18)\",\"zeroline\":false,\"automargin\":true,\"ticklabelstandoff\":4,\"exponentformat\":\"e\",\"autorangeoptions\":{\"minallowed\":0,\"maxallowed\":2.01},\"anchor\":\"y\",\"dtick\":1},\"yaxis\":{\"title\":{\"text\":\"Validation accuracy\",\"standoff\":8},\"gridcolor\":\"rgba(128,134,139,0.18)\",\"zeroline\":false,\"automargin\":true,\"ticklabelstandoff\":4,\"exponentformat\":\"e\",\"autorangeoptions\":{\"minallowed\":0.8458549999999999,\"maxallowed\":0.8840450000000001},\"domain\":[0.0,1.0]},\"title\":{\"text\":\"Best schedules: accuracy\",\"x\":0,\"xanchor\":\"left\",\"font\":{\"size\":20"');
INSERT INTO "study_system_attributes" VALUES(4,1,'dashboard:plot_data:schedule-rates:0','"{\"data\":[{\"uid\":\"rates-3\",\"name\":\"cosine #3\",\"legendgroup\":\"3\",\"mode\":\"lines\",\"line\":{\"color\":\"#2f7de1\",\"dash\":\"solid\",\"width\":3,\"shape\":\"linear\"},\"hovertemplate\":\"%{fullData.name}<br>epoch %{x:.3~r}: rate %{y:.3~g}<extra></extra>\",\"x\":[0.0,0.01023,0.02302,0.03581,0.04859,0.06138,0.07417,0.08696,0.09974,0.1125,0.1253,0.1381,0.1483,0.1611,0.1739,0.1867,0.1995,0.2123,0.2251,0.2379,0.2506,0.2634,0.2762,0.2864,0.289,0.2992,0.312,0.3248,0.3376,0.3504,0.3632,0.376,0.3887,0.4015,0.4143,0.4271,0.4373,0.4501,0.4629,0.4757,0.4885,0.5013,0.5141,0.5269,0.5396,0.5524,0.5652,0.5754,0.5882,0.601,0.6138,0.6266,0.6394,0.6522,0.665,0.6777,0.6905,0.7033,0.7136,0.7263,0.7391,0.7519,0.7647,0.7775,0.7903,0.8031,0.8159,0.8286,0.8414,0.8542,0.8645,0.8772,0.89,0.9028,0.9156,0.9284,0.9412,0.954,0.9668,0.9795,0.9923,1.003,1.015,1.028,1.041,1.054,1.066,1.079,1.092,1.105,1.118,1.13,1.141,1.153,1.166,1.179,1.192,1.205,1.217,1.23,1.243,1.256,1.269,1.281,1.292,1.304,1.317,1.33,1.343,1.355,1.368,1.381,1.394,1.407,1.419,1.43,1.442,1.455,1.468,1.481,1.494,1.506,1.519,1.532,1.545,1.558,1.568,1.581,1.593,1.606,1.619,1.632,1.645,1.657,1.67,1.683,1.696,1.708,1.719,1.731,1.744,1.757,1.77,1.783,1.795,1.808,1.821,1.834,1.847,1.857,1.87,1.882,1.895,1.908,1.921,1.934,1.946,1.959,1.972,1.985,1.997],\"y\":[0.000735,0.003675,0.00735,0.01103,0.0147,0.01838,0.02205,0.02573,0.0294,0.03308,0.03675,0.04043,0.04337,0.04704,0.05072,0.05439,0.05807,0.06174,0.06542,0.06909,0.07277,0.07644,0.08012,0.08306,0.08379,0.08378,0.08375,0.0837,0.08363,0.08353,0.0834,0.08326,0.08309,0.0829,0.08269,0.08245,0.08225,0.08197,0.08167,0.08135,0.08101,0.08065,0.08026,0.07986,0.07943,0.07899,0.07852,0.07813,0.07763,0.0771,0.07656,0.076,0.07542,0.07482,0.0742,0.07356,0.07291,0.07224,0.07169,0.07099,0.07028,0.06955,0.0688,0.06804,0.06726,0.06647,0.06567,0.06485,0.06402,0.06318,0.0625,0.06164,0.06077,0.05988,0.05899,0.05809,0.05718,0.05626,0.05533,0.05439,0.05345,0.05269,0.05174,0.05078,0.04982,0.04885,0.04788,0.0469,0.04592,0.04494,0.04396,0.04298,0.04219,0.04121,0.04022,0.03924,0.03826"');
INSERT INTO "study_system_attributes" VALUES(5,1,'dashboard:plot_data:schedule-rates:1','",0.03728,0.03631,0.03533,0.03436,0.0334,0.03244,0.03148,0.03072,0.02978,0.02884,0.02791,0.02698,0.02607,0.02516,0.02426,0.02338,0.0225,0.02163,0.02095,0.0201,0.01927,0.01845,0.01764,0.01684,0.01606,0.01529,0.01454,0.0138,0.01308,0.01252,0.01182,0.01115,0.01049,0.009844,0.009219,0.008613,0.008025,0.007455,0.006904,0.006373,0.005861,0.005466,0.004991,0.004535,0.0041,0.003686,0.003293,0.002922,0.002572,0.002243,0.001937,0.001652,0.00144,0.001196,0.0009737,0.0007741,0.0005973,0.0004431,0.0003119,0.0002036,0.0001182,5.588e-05,1.663e-05,4.619e-07],\"fill\":\"tozeroy\",\"fillcolor\":\"rgba(47,125,225,0.1)\",\"yaxis\":\"y\"},{\"uid\":\"rates-6\",\"name\":\"cosine #6\",\"legendgroup\":\"6\",\"mode\":\"lines\",\"line\":{\"color\":\"#2f7de1\",\"dash\":\"8px,4px\",\"width\":1.7,\"shape\":\"linear\"},\"hovertemplate\":\"%{fullData.name}<br>epoch %{x:.3~r}: rate %{y:.3~g}<extra></extra>\",\"x\":[0.0,0.01023,0.02302,0.03581,0.04859,0.06138,0.07417,0.08696,0.09974,0.1125,0.1253,0.1381,0.1483,0.1611,0.1739,0.1867,0.1995,0.2123,0.2251,0.2379,0.2506,0.2634,0.2762,0.2864,0.2992,0.312,0.3248,0.3376,0.3504,0.3632,0.376,0.3887,0.4015,0.4143,0.4271,0.4373,0.4501,0.4629,0.4757,0.4885,0.5013,0.5141,0.5269,0.5396,0.5524,0.5652,0.5729,0.5754,0.5882,0.601,0.6138,0.6266,0.6394,0.6522,0.665,0.6777,0.6905,0.7033,0.7136,0.7263,0.7391,0.7519,0.7647,0.7775,0.7903,0.8031,0.8159,0.8286,0.8414,0.8542,0.8645,0.8772,0.89,0.9028,0.9156,0.9284,0.9412,0.954,0.9668,0.9795,0.9923,1.003,1.015,1.028,1.041,1.054,1.066,1.079,1.092,1.105,1.118,1.13,1.141,1.153,1.166,1.179,1.192,1.205,1.217,1.23,1.243,1.256,1.269,1.281,1.292,1.304,1.317,1.33,1.343,1.355,1.368,1.381,1.394,1.407,1.419,1.43,1.442,1.455,1.468,1.481,1.494,1.506,1.519,1.532,1.545,1.558,1.568,1.581,1.593,1.606,1.619,1.632,1.645,1.657,1.67,1.683,1.696,1.708,1.719,1.731,1.744,1.757,1.77,1.783,1.795,1.808,1.821,1.834,1.847,1.857,1.87,1.882,1.895,1.908,1.921,1.934,1.946,1.959,1.972,1.985,1.997],\"y\":[0.0004774,0.002387,0.004774,0.007161,0.009547,0.01193,0.01432,0.01671,0.01909,0.02148,0.02387,0.02626,0.02816,0.03055,0.03294,0.03533,0.03771,0.0401,0.04249"');
INSERT INTO "study_system_attributes" VALUES(6,1,'dashboard:note_ver','3');
INSERT INTO "study_system_attributes" VALUES(7,1,'dashboard:note_str:0','"## Best schedule: cosine\n\n`cosine:peak=0.0838,warmup=0.144` is trial 3, as the verdict recommends.\n\n### Confirmation on 2 fresh seeds\n\nUse cosine \\(trial 3\\)\\: it has the best mean accuracy\\, 0\\.8788 over 2 fresh seeds\\.\n\nAgainst the best constant schedule\\, cosine is undecided\\, with a gain of \\+0\\.0410 \\(95\\% interval \\-0\\.6693 to \\+0\\.7513\\)\\. About 8 seeds in all would probably settle it\\: lrsearch extend old \\-\\-seeds 8\n\nThe constant baseline is the best of only 1\\, so it may be poorly tuned\\.\n\nTrial 3\\''s weight\\_decay is at the upper edge of its range \\(0\\.001\\)\\: a wider range may hold something better\\.\n\nThe intervals cover seed noise only\\, on this validation set\\, and allow for every comparison\\.\n\n| Candidate | &emsp;Validation accuracy | &emsp;SD | &emsp;Test | &emsp;Trial |\n|:--|--:|--:|--:|--:|\n| cosine | &emsp;0\\.8788 | &emsp;0\\.0045 | &emsp;0\\.8721 | &emsp;3 |\n| patient | &emsp;0\\.8621 | &emsp;0\\.0028 | &emsp;0\\.8583 | &emsp;1 |\n| constant | &emsp;0\\.8378 | &emsp;0\\.0308 | &emsp;0\\.8346 | &emsp;2 |\n\n### Leaderboard, one seed a trial\n\n| Family | &emsp;Validation accuracy | &emsp;Trial | &emsp;Finished | &emsp;Pruned | &emsp;Diverged |\n|:--|--:|--:|--:|--:|--:|\n| cosine | &emsp;0\\.8817 | &emsp;3 | &emsp;2 | &emsp;1 | &emsp;0 |\n| constant | &emsp;0\\.8727 | &emsp;2 | &emsp;1 | &emsp;1 | &emsp;0 |\n| patient | &emsp;0\\.8549 | &emsp;1 | &emsp;1 | &emsp;0 | &emsp;0 |\n| wild | &emsp;\u2013 | &emsp;\u2013 | &emsp;0 | &emsp;0 | &emsp;1 |\n\n### Code to paste\n\n```python\n\"\"\"The cosine learning-rate schedule, exported by lrsearch. It needs only PyTorch and NumPy.\n\n    scheduler = make_scheduler(optimizer, total_steps=len(loader) * epochs)\n    scheduler.step()  # after every optimizer.step()\n\nThe shape stretches to any length. With other settings than TUNED_FOR, the peak may need tuning again.\n\"\"\"\n\nfrom collections.abc import Callable, Sequence\nfrom typing import Any\n\nimport numpy as np\nimport torch\n\nArray = np.ndarray\n\nTUNED_FOR = {\n    \"optimizer\": \"sgd\",\n    \"momentum\": 0.9,\n    \"weight_decay\": 0.0009214474233741123,\n "');
INSERT INTO "study_system_attributes" VALUES(8,1,'dashboard:note_str:1','"   \"batch_size\": 128,\n    \"epochs\": 2,\n    \"total_steps\": 782,\n}\nSCHEDULE = {\n    \"peak\": 0.08379165804519056,\n    \"warmup\": 0.14421446474090507,\n}\nSHAPE = {\n    \"floor\": 0.0,\n    \"end\": 1.0,\n}\n\n\ndef make_scheduler(optimizer: torch.optim.Optimizer, total_steps: int = 782) -> \"RateTable\":\n    \"\"\"A scheduler to step after every update.\"\"\"\n    return RateTable(optimizer, rates(total_steps))\n\n\ndef rates(total_steps: int = 782) -> list[float]:\n    \"\"\"The rate of each update.\"\"\"\n    return lay_out(lambda t: cosine(t, **SHAPE), total_steps, **SCHEDULE).tolist()\n\n\ndef cosine(t: Array, floor: float, end: float) -> Array:\n    \"\"\"floor + (1 - floor) (1 + cos(pi t / end)) / 2\"\"\"\n    return floor + (1 - floor) * half_cosine(np.minimum(t / end, 1))\n\n\ndef half_cosine(x: Array) -> Array:\n    \"\"\"From 1 at x = 0 to 0 at x = 1.\"\"\"\n    wave: Array = np.cos(np.pi * x)\n    return (1 + wave) / 2\n\n\ndef lay_out(\n    curve: Callable[[Array], Array],\n    total_steps: int,\n    peak: float,\n    warmup: float = 0.0,\n    stairs: int | None = None,\n    multipliers: Sequence[float] = (1.0,),\n) -> Array:\n    \"\"\"One rate per update: a linear warmup, then the curve over what is left of the run.\"\"\"\n    ticks = min(stairs or total_steps, total_steps)  # how many rates the run takes in turn\n    rising = min(round(warmup * ticks), ticks - 1)\n    heights = curve(np.arange(ticks - rising) / (ticks - rising))\n    heights = heights / heights.max()  # reach the peak even if the curve''s top falls between two ticks\n    ramp = heights[0] * np.arange(1, rising + 1) / (rising + 1)\n    step = np.arange(total_steps)\n    rates: Array = peak * np.concatenate([ramp, heights])[step * ticks // total_steps]\n    rates *= np.array(multipliers)[step * len(multipliers) // total_steps]\n    return rates\n\n\nclass RateTable(torch.optim.lr_scheduler.LRScheduler):\n    \"\"\"Gives the first parameter group `rates` in turn, then holds the last. Others keep their ratios.\"\"\"\n\n    def __init__(self, optimizer: torch.optim.Optimizer, rates: list[float]) -> None:\n        starts = [float("');
INSERT INTO "study_system_attributes" VALUES(9,1,'dashboard:note_str:2','"group.get(\"initial_lr\", group[\"lr\"])) for group in optimizer.param_groups]\n        if not starts[0] > 0:\n            raise ValueError(f\"The first parameter group''s lr must be positive, got {starts[0]}.\")\n        self.rates = rates\n        self.ratios = [start / starts[0] for start in starts]\n        super().__init__(optimizer)\n\n    def get_lr(self) -> list[Any]:\n        rate = self.rates[min(self.last_epoch, len(self.rates) - 1)]\n        return [rate * ratio for ratio in self.ratios]\n\n    def state_dict(self) -> dict[str, Any]:\n        return {key: value for key, value in super().state_dict().items() if key != \"rates\"}\n\n    def load_state_dict(self, state_dict: dict[str, Any]) -> None:\n        super().load_state_dict(state_dict)\n        # Making a scheduler overwrites the optimizer''s rates, so restore them: then any load order works.\n        for group, rate in zip(self.optimizer.param_groups, self.get_lr(), strict=True):\n            group[\"lr\"] = group[\"lr\"].fill_(rate) if torch.is_tensor(group[\"lr\"]) else rate\n```\n\n### Reading this dashboard\n\n**Intermediate values.** A pruning signal\\: the accuracy of each epoch\\''s averaged weights\\. It flatters a schedule whose rate is still high\\. A finished trial\\''s value is that of its final weights\\.\n\nThe best schedules are drawn on the History page, and `lrsearch dashboard` shows more. Workers rewrite this note as trials end, so edits to it are lost.\n"');
INSERT INTO "study_system_attributes" VALUES(10,1,'dashboard:plot_data:schedule-scores:1','",\"weight\":700}}}}"');
INSERT INTO "study_system_attributes" VALUES(11,1,'dashboard:plot_data:schedule-rates:2','",0.04487,0.04726,0.04965,0.05203,0.05394,0.05633,0.05872,0.0611,0.06349,0.06588,0.06826,0.07065,0.07304,0.07542,0.07781,0.0802,0.08211,0.08449,0.08688,0.08927,0.09165,0.09404,0.09643,0.09882,0.1012,0.1036,0.106,0.1074,0.1074,0.1074,0.1073,0.1072,0.107,0.1068,0.1066,0.1063,0.106,0.1056,0.1052,0.1049,0.1044,0.1039,0.1033,0.1027,0.1021,0.1014,0.1007,0.09991,0.09912,0.09829,0.09743,0.09672,0.0958,0.09484,0.09386,0.09284,0.09179,0.0907,0.08959,0.08846,0.08729,0.0861,0.08512,0.08389,0.08262,0.08134,0.08003,0.0787,0.07735,0.07599,0.0746,0.0732,0.07179,0.07064,0.0692,0.06775,0.06629,0.06481,0.06333,0.06184,0.06034,0.05884,0.05733,0.05582,0.05431,0.0531,0.05159,0.05008,0.04857,0.04707,0.04557,0.04408,0.0426,0.04112,0.03966,0.0382,0.03705,0.03562,0.0342,0.0328,0.03142,0.03005,0.02871,0.02738,0.02607,0.02479,0.02352,0.02253,0.02131,0.02012,0.01895,0.01781,0.0167,0.01562,0.01457,0.01355,0.01256,0.01161,0.01069,0.009974,0.009114,0.008289,0.0075,0.006748,0.006033,0.005356,0.004717,0.004117,0.003556,0.003035,0.002647,0.002199,0.001791,0.001424,0.001099,0.0008159,0.0005744,0.0003749,0.0002177,0.000103,3.064e-05,8.512e-07],\"yaxis\":\"y\"},{\"uid\":\"rates-2\",\"name\":\"constant #2\",\"legendgroup\":\"2\",\"mode\":\"lines\",\"line\":{\"color\":\"#80868b\",\"dash\":\"solid\",\"width\":1.7,\"shape\":\"hv\"},\"hovertemplate\":\"%{fullData.name}<br>epoch %{x:.3~r}: rate %{y:.3~g}<extra></extra>\",\"x\":[0.0,0.002558,0.005115,0.007673,0.01023,0.01279,0.01535,0.0179,0.02046,0.02302,0.02558,0.02813,0.03069,0.03325,0.03581,0.03836,0.04092,0.04348,0.04604,0.04859,0.05115,0.05371,0.05627,0.05882,0.06138,0.06394,0.0665,0.06905,0.07161,0.07417,0.07673,0.07928,0.08184,0.0844,0.08696,0.08951,0.09207,0.09463,0.09719,2.0],\"y\":[0.002149,0.004297,0.006446,0.008594,0.01074,0.01289,0.01504,0.01719,0.01934,0.02149,0.02363,0.02578,0.02793,0.03008,0.03223,0.03438,0.03652,0.03867,0.04082,0.04297,0.04512,0.04727,0.04942,0.05156,0.05371,0.05586,0.05801,0.06016,0.06231,0.06446,0.0666,0.06875,0.0709,0.07305,0.0752,0.07735,0.07949,0.08164,0.08379,0.08379],\"yaxis\":\"y\"},{\"uid\":\"rates-1\",\"name\":\"pa"');
INSERT INTO "study_system_attributes" VALUES(12,1,'dashboard:plot_data:schedule-rates:3','"tient\",\"legendgroup\":\"1\",\"mode\":\"lines\",\"line\":{\"color\":\"#d43420\",\"dash\":\"solid\",\"width\":1.7,\"shape\":\"hv\"},\"hovertemplate\":\"%{fullData.name}<br>epoch %{x:.3~r}: rate %{y:.3~g}<extra></extra>\",\"x\":[0.0,2.0],\"y\":[0.05,0.05],\"yaxis\":\"y\"}],\"layout\":{\"uirevision\":\"kept\",\"paper_bgcolor\":\"rgba(0,0,0,0)\",\"plot_bgcolor\":\"rgba(0,0,0,0)\",\"font\":{\"family\":\"system-ui, -apple-system, ''Segoe UI'', Roboto, sans-serif\",\"size\":11,\"color\":\"#80868b\"},\"margin\":{\"l\":56,\"r\":12,\"t\":64,\"b\":40},\"hovermode\":\"closest\",\"showlegend\":true,\"legend\":{\"orientation\":\"h\",\"x\":0,\"y\":-0.16,\"yanchor\":\"top\"},\"modebar\":{\"bgcolor\":\"rgba(0,0,0,0)\",\"color\":\"#80868b\",\"activecolor\":\"#80868b\",\"orientation\":\"v\"},\"xaxis\":{\"title\":{\"text\":\"Epoch\",\"standoff\":8},\"gridcolor\":\"rgba(128,134,139,0.18)\",\"zeroline\":false,\"automargin\":true,\"ticklabelstandoff\":4,\"exponentformat\":\"e\",\"autorangeoptions\":{\"minallowed\":0,\"maxallowed\":2.01},\"anchor\":\"y\",\"dtick\":1},\"yaxis\":{\"title\":{\"text\":\"Learning rate\",\"standoff\":8},\"gridcolor\":\"rgba(128,134,139,0.18)\",\"zeroline\":false,\"automargin\":true,\"ticklabelstandoff\":4,\"exponentformat\":\"e\",\"rangemode\":\"tozero\",\"domain\":[0.0,1.0]},\"title\":{\"text\":\"Best schedules: learning rate\",\"x\":0,\"xanchor\":\"left\",\"font\":{\"size\":20,\"weight\":700}}}}"');
CREATE TABLE study_user_attributes (
	study_user_attribute_id INTEGER NOT NULL, 
	study_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (study_user_attribute_id), 
	UNIQUE (study_id, "key"), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "study_user_attributes" VALUES(1,1,'lrsearch','{"format": 1, "id": "0e49fe6cc3f544b4adce5d0d62c0bc17", "settings": {"task": "lenet", "options": {}, "trials": 5, "timeout": null, "seed": 0, "sampler": "tpe", "pruner": "schedule", "training": {"epochs": 2, "batch_size": 128, "optimizer": "sgd", "momentum": 0.9, "weight_decay": {"low": 0.0001, "high": 0.001, "log": true}, "engine": "auto", "data": "split", "pack": "auto", "shuffle": true}, "schedules": {"families": ["constant", "cosine"], "peak": {"low": 0.01, "high": 0.3, "log": true}, "warmup": {"low": 0.0, "high": 0.3, "log": false}, "per_epoch": false, "named": {"wild": "constant:peak=1000,warmup=0", "patient": "plateau:peak=0.05,warmup=0,factor=0.1,patience=0,threshold=0.0001,pause=0,floor=0.001"}, "constant": {}, "cosine": {"floor": 0.0, "end": 1.0}}, "multiscale": {"grids": [], "coarse": {"low": 0.2, "high": 0.8, "log": false}, "recognised": null, "factor": {"low": 0.25, "high": 1.0, "log": true}, "stop": null}, "confirm": {"finalists": 2, "seeds": 2, "margin": 0.003}, "faults": {"grace": 30.0, "retries": 4, "checkpoint_every": 60.0}}, "task": {"metric": "accuracy", "direction": "maximize", "updates": 782, "fingerprint": {"data": "1534f40d954062b8", "model": "c20d548b637b4884", "loss": "0dfd3e0b790f8975", "metric": "ebec85418ac3dd9e"}}, "peak": {"low": 0.01, "high": 0.3, "log": true, "integer": false}}');
INSERT INTO "study_user_attributes" VALUES(2,1,'Intermediate values','"A pruning signal: the accuracy of each epoch''s averaged weights. It flatters a schedule whose rate is still high. A finished trial''s value is that of its final weights."');
INSERT INTO "study_user_attributes" VALUES(3,1,'lrsearch:confirmed','{"candidates": [1, 2, 3], "seeds": 2, "search_results": 7}');
CREATE TABLE trial_heartbeats (
	trial_heartbeat_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	heartbeat DATETIME NOT NULL, 
	PRIMARY KEY (trial_heartbeat_id), 
	UNIQUE (trial_id), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
CREATE TABLE trial_intermediate_values (
	trial_intermediate_value_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	step INTEGER NOT NULL, 
	intermediate_value FLOAT, 
	intermediate_value_type VARCHAR(7) NOT NULL, 
	PRIMARY KEY (trial_intermediate_value_id), 
	UNIQUE (trial_id, step), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_intermediate_values" VALUES(1,2,1,0.8302,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(2,2,2,0.8768,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(3,3,1,0.8387,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(4,3,2,0.8789,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(5,4,1,0.8449,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(6,4,2,0.8798,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(7,5,1,0.7949,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(8,6,1,0.7758,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(9,7,1,0.8315,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(10,7,2,0.8779,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(11,8,1,0.8279,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(12,8,2,0.8729,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(13,9,1,0.8291,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(14,9,2,0.8697,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(15,10,1,0.8342,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(16,10,2,0.8813,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(17,11,1,0.8385,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(18,11,2,0.8717,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(19,12,1,0.7592,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(20,12,2,0.841,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(21,13,1,0.8338,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(22,13,2,0.8746,'FINITE');
CREATE TABLE trial_params (
	param_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	param_name VARCHAR(512), 
	param_value FLOAT, 
	distribution_json TEXT, 
	PRIMARY KEY (param_id), 
	UNIQUE (trial_id, param_name), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_params" VALUES(1,3,'family',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["constant", "cosine"]}}');
INSERT INTO "trial_params" VALUES(2,3,'peak',8.37916580451905645965e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.01, "high": 0.3, "log": true}}');
INSERT INTO "trial_params" VALUES(3,3,'warmup',4.815485505516362702e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 0.3, "log": false}}');
INSERT INTO "trial_params" VALUES(4,3,'weight_decay',2.19400517984384327936e-04,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0001, "high": 0.001, "log": true}}');
INSERT INTO "trial_params" VALUES(5,4,'family',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["constant", "cosine"]}}');
INSERT INTO "trial_params" VALUES(6,4,'peak',8.37916580451905645965e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.01, "high": 0.3, "log": true}}');
INSERT INTO "trial_params" VALUES(7,4,'warmup',1.44214464740905073947e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 0.3, "log": false}}');
INSERT INTO "trial_params" VALUES(8,4,'weight_decay',9.2144742337411228699e-04,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0001, "high": 0.001, "log": true}}');
INSERT INTO "trial_params" VALUES(9,5,'family',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["constant", "cosine"]}}');
INSERT INTO "trial_params" VALUES(10,5,'peak',1.71808203070633429276e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.01, "high": 0.3, "log": true}}');
INSERT INTO "trial_params" VALUES(11,5,'warmup',1.38474069895430530047e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 0.3, "log": false}}');
INSERT INTO "trial_params" VALUES(12,5,'weight_decay',2.41345326538610726978e-04,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0001, "high": 0.001, "log": true}}');
INSERT INTO "trial_params" VALUES(13,6,'family',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["constant", "cosine"]}}');
INSERT INTO "trial_params" VALUES(14,6,'peak',1.05071202147632696694e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.01, "high": 0.3, "log": true}}');
INSERT INTO "trial_params" VALUES(15,6,'warmup',7.87550602944816907635e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 0.3, "log": false}}');
INSERT INTO "trial_params" VALUES(16,6,'weight_decay',1.03311260915341226671e-04,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0001, "high": 0.001, "log": true}}');
INSERT INTO "trial_params" VALUES(17,7,'family',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["constant", "cosine"]}}');
INSERT INTO "trial_params" VALUES(18,7,'peak',1.07407959693162802228e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.01, "high": 0.3, "log": true}}');
INSERT INTO "trial_params" VALUES(19,7,'warmup',2.86257173745033843825e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 0.3, "log": false}}');
INSERT INTO "trial_params" VALUES(20,7,'weight_decay',0.000477548445471596,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0001, "high": 0.001, "log": true}}');
CREATE TABLE trial_system_attributes (
	trial_system_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_system_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
CREATE TABLE trial_user_attributes (
	trial_user_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_user_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_user_attributes" VALUES(1,1,'job','"named/wild"');
INSERT INTO "trial_user_attributes" VALUES(2,1,'schedule','"constant:peak=1000,warmup=0"');
INSERT INTO "trial_user_attributes" VALUES(3,1,'seed','2766849418');
INSERT INTO "trial_user_attributes" VALUES(4,1,'momentum','0.9');
INSERT INTO "trial_user_attributes" VALUES(5,1,'weight_decay','0.0003162277660168384');
INSERT INTO "trial_user_attributes" VALUES(6,1,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(7,1,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(8,1,'engine','"fused"');
INSERT INTO "trial_user_attributes" VALUES(9,1,'started','1798877864.3026917');
INSERT INTO "trial_user_attributes" VALUES(10,1,'history','{"loss": [], "accuracy": [], "averaged_accuracy": [], "seconds": [], "updated": 1798877864.4740431}');
INSERT INTO "trial_user_attributes" VALUES(11,1,'diverged','true');
INSERT INTO "trial_user_attributes" VALUES(12,2,'job','"named/patient"');
INSERT INTO "trial_user_attributes" VALUES(13,2,'schedule','"plateau:peak=0.05,warmup=0,factor=0.1,patience=0,threshold=0.0001,pause=0,floor=0.001"');
INSERT INTO "trial_user_attributes" VALUES(14,2,'seed','3388107676');
INSERT INTO "trial_user_attributes" VALUES(15,2,'momentum','0.9');
INSERT INTO "trial_user_attributes" VALUES(16,2,'weight_decay','0.0003162277660168384');
INSERT INTO "trial_user_attributes" VALUES(17,2,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(18,2,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(19,2,'engine','"fused"');
INSERT INTO "trial_user_attributes" VALUES(20,2,'started','1798877864.5085645');
INSERT INTO "trial_user_attributes" VALUES(21,2,'history','{"loss": [0.6725992828836731, 0.37176218315119225], "accuracy": [0.8488, 0.8549], "averaged_accuracy": [0.8302, 0.8768], "seconds": [0.9807535410000128, 0.9155295650007247], "updated": 1798877866.8274667}');
INSERT INTO "trial_user_attributes" VALUES(22,2,'replay','"plateau:peak=0.05,warmup=0,factor=0.1,patience=0,threshold=0.0001,pause=0,floor=0.001,multipliers=1x2"');
INSERT INTO "trial_user_attributes" VALUES(23,3,'job','"sweep/constant/0"');
INSERT INTO "trial_user_attributes" VALUES(24,3,'schedule','"constant:peak=0.08379165804519056,warmup=0.04815485505516363"');
INSERT INTO "trial_user_attributes" VALUES(25,3,'seed','4075685440');
INSERT INTO "trial_user_attributes" VALUES(26,3,'momentum','0.9');
INSERT INTO "trial_user_attributes" VALUES(27,3,'weight_decay','0.00021940051798438433');
INSERT INTO "trial_user_attributes" VALUES(28,3,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(29,3,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(30,3,'engine','"fused"');
INSERT INTO "trial_user_attributes" VALUES(31,3,'started','1798877866.8566306');
INSERT INTO "trial_user_attributes" VALUES(32,3,'history','{"loss": [0.6414408636509151, 0.3787452446955589], "accuracy": [0.8483, 0.8727], "averaged_accuracy": [0.8387, 0.8789], "seconds": [0.9749429540006531, 0.9210916669999278], "updated": 1798877869.2113032}');
INSERT INTO "trial_user_attributes" VALUES(33,4,'job','"sweep/cosine/0"');
INSERT INTO "trial_user_attributes" VALUES(34,4,'schedule','"cosine:peak=0.08379165804519056,warmup=0.14421446474090507,floor=0,end=1"');
INSERT INTO "trial_user_attributes" VALUES(35,4,'seed','2110290137');
INSERT INTO "trial_user_attributes" VALUES(36,4,'momentum','0.9');
INSERT INTO "trial_user_attributes" VALUES(37,4,'weight_decay','0.0009214474233741123');
INSERT INTO "trial_user_attributes" VALUES(38,4,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(39,4,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(40,4,'engine','"fused"');
INSERT INTO "trial_user_attributes" VALUES(41,4,'started','1798877869.2282908');
INSERT INTO "trial_user_attributes" VALUES(42,4,'history','{"loss": [0.7052302208724809, 0.33592476641510943], "accuracy": [0.851, 0.8817], "averaged_accuracy": [0.8449, 0.8798], "seconds": [1.0968272760001128, 1.0025736830002643], "updated": 1798877871.75132}');
INSERT INTO "trial_user_attributes" VALUES(43,5,'job','"sampled/0"');
INSERT INTO "trial_user_attributes" VALUES(44,5,'schedule','"constant:peak=0.017180820307063343,warmup=0.013847406989543053"');
INSERT INTO "trial_user_attributes" VALUES(45,5,'seed','2132094034');
INSERT INTO "trial_user_attributes" VALUES(46,5,'momentum','0.9');
INSERT INTO "trial_user_attributes" VALUES(47,5,'weight_decay','0.00024134532653861073');
INSERT INTO "trial_user_attributes" VALUES(48,5,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(49,5,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(50,5,'engine','"fused"');
INSERT INTO "trial_user_attributes" VALUES(51,5,'started','1798877871.7689803');
INSERT INTO "trial_user_attributes" VALUES(52,5,'history','{"loss": [0.7630485046965368], "accuracy": [0.8238], "averaged_accuracy": [0.7949], "seconds": [0.9595236430004661], "updated": 1798877872.9593136}');
INSERT INTO "trial_user_attributes" VALUES(53,6,'job','"sampled/1"');
INSERT INTO "trial_user_attributes" VALUES(54,6,'schedule','"cosine:peak=0.01050712021476327,warmup=0.07875506029448169,floor=0,end=1"');
INSERT INTO "trial_user_attributes" VALUES(55,6,'seed','735949000');
INSERT INTO "trial_user_attributes" VALUES(56,6,'momentum','0.9');
INSERT INTO "trial_user_attributes" VALUES(57,6,'weight_decay','0.00010331126091534123');
INSERT INTO "trial_user_attributes" VALUES(58,6,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(59,6,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(60,6,'engine','"fused"');
INSERT INTO "trial_user_attributes" VALUES(61,6,'started','1798877872.9769738');
INSERT INTO "trial_user_attributes" VALUES(62,6,'history','{"loss": [0.8906641641172248], "accuracy": [0.8166], "averaged_accuracy": [0.7758], "seconds": [1.1201535780000995], "updated": 1798877874.3433347}');
INSERT INTO "trial_user_attributes" VALUES(63,7,'job','"sampled/2"');
INSERT INTO "trial_user_attributes" VALUES(64,7,'schedule','"cosine:peak=0.1074079596931628,warmup=0.28625717374503384,floor=0,end=1"');
INSERT INTO "trial_user_attributes" VALUES(65,7,'seed','245749918');
INSERT INTO "trial_user_attributes" VALUES(66,7,'momentum','0.9');
INSERT INTO "trial_user_attributes" VALUES(67,7,'weight_decay','0.000477548445471596');
INSERT INTO "trial_user_attributes" VALUES(68,7,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(69,7,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(70,7,'engine','"fused"');
INSERT INTO "trial_user_attributes" VALUES(71,7,'started','1798877874.3648598');
INSERT INTO "trial_user_attributes" VALUES(72,7,'history','{"loss": [0.8095896696669763, 0.348420584941243], "accuracy": [0.8482, 0.8793], "averaged_accuracy": [0.8315, 0.8779], "seconds": [1.0374832870002137, 0.9442886160004491], "updated": 1798877876.785238}');
INSERT INTO "trial_user_attributes" VALUES(73,8,'job','"confirm/1/0"');
INSERT INTO "trial_user_attributes" VALUES(74,8,'schedule','"plateau:peak=0.05,warmup=0,factor=0.1,patience=0,threshold=0.0001,pause=0,floor=0.001"');
INSERT INTO "trial_user_attributes" VALUES(75,8,'seed','3593039913');
INSERT INTO "trial_user_attributes" VALUES(76,8,'momentum','0.9');
INSERT INTO "trial_user_attributes" VALUES(77,8,'weight_decay','0.0003162277660168384');
INSERT INTO "trial_user_attributes" VALUES(78,8,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(79,8,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(80,8,'engine','"fused"');
INSERT INTO "trial_user_attributes" VALUES(81,8,'started','1798877876.8164575');
INSERT INTO "trial_user_attributes" VALUES(82,8,'history','{"loss": [0.6468199364430117, 0.38077800206917933], "accuracy": [0.841, 0.8601], "averaged_accuracy": [0.8279, 0.8729], "seconds": [1.0808842040005402, 0.9695630340002026], "updated": 1798877879.2961814}');
INSERT INTO "trial_user_attributes" VALUES(83,8,'replay','"plateau:peak=0.05,warmup=0,factor=0.1,patience=0,threshold=0.0001,pause=0,floor=0.001,multipliers=1x2"');
INSERT INTO "trial_user_attributes" VALUES(84,8,'test_accuracy','0.8595');
INSERT INTO "trial_user_attributes" VALUES(85,9,'job','"confirm/2/0"');
INSERT INTO "trial_user_attributes" VALUES(86,9,'schedule','"constant:peak=0.08379165804519056,warmup=0.04815485505516363"');
INSERT INTO "trial_user_attributes" VALUES(87,9,'seed','3593039913');
INSERT INTO "trial_user_attributes" VALUES(88,9,'momentum','0.9');
INSERT INTO "trial_user_attributes" VALUES(89,9,'weight_decay','0.00021940051798438433');
INSERT INTO "trial_user_attributes" VALUES(90,9,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(91,9,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(92,9,'engine','"fused"');
INSERT INTO "trial_user_attributes" VALUES(93,9,'started','1798877879.4490466');
INSERT INTO "trial_user_attributes" VALUES(94,9,'history','{"loss": [0.7224601895115337, 0.39520111472607733], "accuracy": [0.8326, 0.8596], "averaged_accuracy": [0.8291, 0.8697], "seconds": [0.9093161159998999, 0.9132645159997992], "updated": 1798877881.6836917}');
INSERT INTO "trial_user_attributes" VALUES(95,9,'test_accuracy','0.855');
INSERT INTO "trial_user_attributes" VALUES(96,10,'job','"confirm/3/0"');
INSERT INTO "trial_user_attributes" VALUES(97,10,'schedule','"cosine:peak=0.08379165804519056,warmup=0.14421446474090507,floor=0,end=1"');
INSERT INTO "trial_user_attributes" VALUES(98,10,'seed','3593039913');
INSERT INTO "trial_user_attributes" VALUES(99,10,'momentum','0.9');
INSERT INTO "trial_user_attributes" VALUES(100,10,'weight_decay','0.0009214474233741123');
INSERT INTO "trial_user_attributes" VALUES(101,10,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(102,10,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(103,10,'engine','"fused"');
INSERT INTO "trial_user_attributes" VALUES(104,10,'started','1798877881.8053157');
INSERT INTO "trial_user_attributes" VALUES(105,10,'history','{"loss": [0.7071674421596698, 0.3311315419727257], "accuracy": [0.8526, 0.882], "averaged_accuracy": [0.8342, 0.8813], "seconds": [0.9703598060004879, 0.9923679999992601], "updated": 1798877884.1917117}');
INSERT INTO "trial_user_attributes" VALUES(106,10,'test_accuracy','0.873');
INSERT INTO "trial_user_attributes" VALUES(107,11,'job','"confirm/1/1"');
INSERT INTO "trial_user_attributes" VALUES(108,11,'schedule','"plateau:peak=0.05,warmup=0,factor=0.1,patience=0,threshold=0.0001,pause=0,floor=0.001"');
INSERT INTO "trial_user_attributes" VALUES(109,11,'seed','3686462884');
INSERT INTO "trial_user_attributes" VALUES(110,11,'momentum','0.9');
INSERT INTO "trial_user_attributes" VALUES(111,11,'weight_decay','0.0003162277660168384');
INSERT INTO "trial_user_attributes" VALUES(112,11,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(113,11,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(114,11,'engine','"fused"');
INSERT INTO "trial_user_attributes" VALUES(115,11,'started','1798877884.311948');
INSERT INTO "trial_user_attributes" VALUES(116,11,'history','{"loss": [0.6794021227451638, 0.38464425148874726], "accuracy": [0.8264, 0.8641], "averaged_accuracy": [0.8385, 0.8717], "seconds": [0.9086239790003674, 0.9001868879995527], "updated": 1798877886.5617516}');
INSERT INTO "trial_user_attributes" VALUES(117,11,'replay','"plateau:peak=0.05,warmup=0,factor=0.1,patience=0,threshold=0.0001,pause=0,floor=0.001,multipliers=1x2"');
INSERT INTO "trial_user_attributes" VALUES(118,11,'test_accuracy','0.8572');
INSERT INTO "trial_user_attributes" VALUES(119,12,'job','"confirm/2/1"');
INSERT INTO "trial_user_attributes" VALUES(120,12,'schedule','"constant:peak=0.08379165804519056,warmup=0.04815485505516363"');
INSERT INTO "trial_user_attributes" VALUES(121,12,'seed','3686462884');
INSERT INTO "trial_user_attributes" VALUES(122,12,'momentum','0.9');
INSERT INTO "trial_user_attributes" VALUES(123,12,'weight_decay','0.00021940051798438433');
INSERT INTO "trial_user_attributes" VALUES(124,12,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(125,12,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(126,12,'engine','"fused"');
INSERT INTO "trial_user_attributes" VALUES(127,12,'started','1798877886.6849692');
INSERT INTO "trial_user_attributes" VALUES(128,12,'history','{"loss": [0.9460708524781163, 0.47658799712013006], "accuracy": [0.7943, 0.816], "averaged_accuracy": [0.7592, 0.841], "seconds": [0.8726997769999798, 0.8527832680001666], "updated": 1798877888.840173}');
INSERT INTO "trial_user_attributes" VALUES(129,12,'test_accuracy','0.8142');
INSERT INTO "trial_user_attributes" VALUES(130,13,'job','"confirm/3/1"');
INSERT INTO "trial_user_attributes" VALUES(131,13,'schedule','"cosine:peak=0.08379165804519056,warmup=0.14421446474090507,floor=0,end=1"');
INSERT INTO "trial_user_attributes" VALUES(132,13,'seed','3686462884');
INSERT INTO "trial_user_attributes" VALUES(133,13,'momentum','0.9');
INSERT INTO "trial_user_attributes" VALUES(134,13,'weight_decay','0.0009214474233741123');
INSERT INTO "trial_user_attributes" VALUES(135,13,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(136,13,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(137,13,'engine','"fused"');
INSERT INTO "trial_user_attributes" VALUES(138,13,'started','1798877888.9621465');
INSERT INTO "trial_user_attributes" VALUES(139,13,'history','{"loss": [0.7702236322318535, 0.3509235101561168], "accuracy": [0.842, 0.8756], "averaged_accuracy": [0.8338, 0.8746], "seconds": [0.9694051590004165, 0.9252291610000611], "updated": 1798877891.2837398}');
INSERT INTO "trial_user_attributes" VALUES(140,13,'test_accuracy','0.8713');
CREATE TABLE trial_values (
	trial_value_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	objective INTEGER NOT NULL, 
	value FLOAT, 
	value_type VARCHAR(7) NOT NULL, 
	PRIMARY KEY (trial_value_id), 
	UNIQUE (trial_id, objective), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_values" VALUES(1,2,0,0.8549,'FINITE');
INSERT INTO "trial_values" VALUES(2,3,0,0.8727,'FINITE');
INSERT INTO "trial_values" VALUES(3,4,0,0.8817,'FINITE');
INSERT INTO "trial_values" VALUES(4,5,0,0.7949,'FINITE');
INSERT INTO "trial_values" VALUES(5,6,0,0.7758,'FINITE');
INSERT INTO "trial_values" VALUES(6,7,0,0.8793,'FINITE');
INSERT INTO "trial_values" VALUES(7,8,0,0.8601,'FINITE');
INSERT INTO "trial_values" VALUES(8,9,0,0.8596,'FINITE');
INSERT INTO "trial_values" VALUES(9,10,0,0.882,'FINITE');
INSERT INTO "trial_values" VALUES(10,11,0,0.8641,'FINITE');
INSERT INTO "trial_values" VALUES(11,12,0,0.816,'FINITE');
INSERT INTO "trial_values" VALUES(12,13,0,0.8756,'FINITE');
CREATE TABLE trials (
	trial_id INTEGER NOT NULL, 
	number INTEGER, 
	study_id INTEGER, 
	state VARCHAR(8) NOT NULL, 
	datetime_start DATETIME, 
	datetime_complete DATETIME, 
	PRIMARY KEY (trial_id), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "trials" VALUES(1,0,1,'PRUNED','2027-01-02 08:17:44.302702','2027-01-02 08:17:44.489008');
INSERT INTO "trials" VALUES(2,1,1,'COMPLETE','2027-01-02 08:17:44.508572','2027-01-02 08:17:46.837576');
INSERT INTO "trials" VALUES(3,2,1,'COMPLETE','2027-01-02 08:17:46.856709','2027-01-02 08:17:49.216747');
INSERT INTO "trials" VALUES(4,3,1,'COMPLETE','2027-01-02 08:17:49.228342','2027-01-02 08:17:51.756655');
INSERT INTO "trials" VALUES(5,4,1,'PRUNED','2027-01-02 08:17:51.769018','2027-01-02 08:17:52.963148');
INSERT INTO "trials" VALUES(6,5,1,'PRUNED','2027-01-02 08:17:52.977012','2027-01-02 08:17:54.348716');
INSERT INTO "trials" VALUES(7,6,1,'COMPLETE','2027-01-02 08:17:54.364897','2027-01-02 08:17:56.793107');
INSERT INTO "trials" VALUES(8,0,2,'COMPLETE','2027-01-02 08:17:56.816470','2027-01-02 08:17:59.436507');
INSERT INTO "trials" VALUES(9,1,2,'COMPLETE','2027-01-02 08:17:59.449054','2027-01-02 08:18:01.792811');
INSERT INTO "trials" VALUES(10,2,2,'COMPLETE','2027-01-02 08:18:01.805323','2027-01-02 08:18:04.296616');
INSERT INTO "trials" VALUES(11,3,2,'COMPLETE','2027-01-02 08:18:04.311958','2027-01-02 08:18:06.672520');
INSERT INTO "trials" VALUES(12,4,2,'COMPLETE','2027-01-02 08:18:06.684977','2027-01-02 08:18:08.941192');
INSERT INTO "trials" VALUES(13,5,2,'COMPLETE','2027-01-02 08:18:08.962153','2027-01-02 08:18:11.388864');
CREATE TABLE version_info (
	version_info_id INTEGER NOT NULL, 
	schema_version INTEGER, 
	library_version VARCHAR(256), 
	PRIMARY KEY (version_info_id), 
	CHECK (version_info_id=1)
);
INSERT INTO "version_info" VALUES(1,12,'5.1.0');
CREATE UNIQUE INDEX ix_studies_study_name ON studies (study_name);
CREATE INDEX ix_trials_study_id ON trials (study_id);
COMMIT;
