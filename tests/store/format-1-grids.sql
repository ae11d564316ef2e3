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
INSERT INTO "studies" VALUES(1,'grids');
INSERT INTO "studies" VALUES(2,'grids-confirm');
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
INSERT INTO "study_system_attributes" VALUES(1,1,'lrsearch:worker:0','{"number": 0, "host": "host", "pid": 19654, "device": "cpu", "engine": "torch", "beats": 2, "seen": 1798912325.5973785, "left": true}');
INSERT INTO "study_system_attributes" VALUES(2,1,'lrsearch:published','{"serial": 2, "state": "28af9c5372f66351", "pieces": {"note": "05f4e7fb807634ee", "Intermediate values": "f9b3ad9198b9f907", "schedule-rates": "44310e666b36969d", "schedule-scores": "f4cda4cffcc5b875"}}');
INSERT INTO "study_system_attributes" VALUES(3,1,'dashboard:note_ver','1');
INSERT INTO "study_system_attributes" VALUES(4,1,'dashboard:note_str:0','"## Best schedule: direct constant\n\n`constant:peak=0.0838,warmup=0.0482` is trial 0, as the verdict recommends.\n\n### Confirmation on 2 fresh seeds\n\nUse direct constant \\(trial 0\\)\\: it has the best mean accuracy\\, 0\\.9400 over 2 fresh seeds\\.\n\nAgainst the best direct cosine schedule\\, direct constant is better\\, with a gain of \\+0\\.0200 \\(95\\% interval \\+0\\.0200 to \\+0\\.0200\\)\\.\n\nIn 0\\.0128 s of CPU time a run\\, multiscale cosine\\_restarts \\(trial 2\\) reached accuracy 0\\.8800\\; in 0\\.00886 s\\, direct constant \\(trial 0\\) reached 0\\.9400\\.\n\nThe direct cosine baseline is the best of only 1\\, so it may be poorly tuned\\.\n\nThe budget left no trial for\\: exponential\\, inverse\\_power\\, polynomial\\, rex\\, spline\\, step\\, tanh\\, wsd\\.\n\nThe intervals cover seed noise only\\, on this validation set\\, and allow for every comparison\\.\n\n| Candidate | &emsp;Trial | &emsp;Validation | &emsp;SD | &emsp;Test |\n|:--|--:|--:|--:|--:|\n| direct constant | &emsp;0 | &emsp;0\\.9400 | &emsp;0\\.0000 | &emsp;0\\.9323 |\n| direct cosine | &emsp;1 | &emsp;0\\.9200 | &emsp;0\\.0000 | &emsp;0\\.9115 |\n| multiscale cosine\\_restarts | &emsp;2 | &emsp;0\\.8800 | &emsp;0\\.0071 | &emsp;0\\.8542 |\n\n### Leaderboard: Validation accuracy, one seed a trial\n\n| Family | &emsp;Best | &emsp;Trial | &emsp;Finished | &emsp;Pruned | &emsp;Diverged |\n|:--|--:|--:|--:|--:|--:|\n| constant | &emsp;0\\.9150 | &emsp;0 | &emsp;1 | &emsp;0 | &emsp;0 |\n| cosine | &emsp;0\\.9100 | &emsp;1 | &emsp;1 | &emsp;0 | &emsp;0 |\n| cosine\\_restarts | &emsp;0\\.8800 | &emsp;2 | &emsp;1 | &emsp;0 | &emsp;0 |\n| one\\_cycle | &emsp;0\\.8600 | &emsp;6 | &emsp;1 | &emsp;0 | &emsp;0 |\n| linear | &emsp;0\\.6000 | &emsp;4 | &emsp;1 | &emsp;0 | &emsp;0 |\n| multi\\_step | &emsp;0\\.4150 | &emsp;7 | &emsp;1 | &emsp;0 | &emsp;0 |\n| plateau | &emsp;\u2013 | &emsp;\u2013 | &emsp;0 | &emsp;1 | &emsp;0 |\n| cyclic | &emsp;\u2013 | &emsp;\u2013 | &emsp;0 | &emsp;1 | &emsp;0 |\n\n### Code to paste\n\n```python\n\"\"\"The constant learning-rate schedule, exported by lrsearch. It needs only PyTorch and NumPy.\n\n    scheduler = make_scheduler(op"');
INSERT INTO "study_system_attributes" VALUES(5,1,'dashboard:note_str:1','"timizer, total_steps=len(loader) * epochs)\n    scheduler.step()  # after every optimizer.step()\n\nThe shape stretches to any length. With other settings than TUNED_FOR, the peak may need tuning again.\n\"\"\"\n\nfrom collections.abc import Callable, Sequence\nfrom typing import Any\n\nimport numpy as np\nimport torch\n\nArray = np.ndarray\n\nTUNED_FOR = {\n    \"optimizer\": \"sgd\",\n    \"momentum\": 0.6364950594276451,\n    \"weight_decay\": 0.001,\n    \"batch_size\": 16,\n    \"epochs\": 4,\n    \"total_steps\": 24,\n    \"grids\": [8],\n    \"boost_steps\": [],\n    \"trained_steps\": 24,\n}\nSCHEDULE = {\n    \"peak\": 0.08379165804519056,\n    \"warmup\": 0.04815485505516363,\n}\nSHAPE = {}\n\n\ndef make_scheduler(optimizer: torch.optim.Optimizer, total_steps: int = 24) -> \"RateTable\":\n    \"\"\"A scheduler to step after every update.\"\"\"\n    return RateTable(optimizer, rates(total_steps))\n\n\ndef rates(total_steps: int = 24) -> list[float]:\n    \"\"\"The rate of each update.\"\"\"\n    return lay_out(lambda t: constant(t, **SHAPE), total_steps, **SCHEDULE).tolist()\n\n\ndef constant(t: Array) -> Array:\n    \"\"\"1\"\"\"\n    return np.ones_like(t)\n\n\ndef lay_out(\n    curve: Callable[[Array], Array],\n    total_steps: int,\n    peak: float,\n    warmup: float = 0.0,\n    stairs: int | None = None,\n    multipliers: Sequence[float] = (1.0,),\n) -> Array:\n    \"\"\"One rate per update: a linear warmup, then the curve over what is left of the run.\"\"\"\n    ticks = min(stairs or total_steps, total_steps)  # how many rates the run takes in turn\n    rising = min(round(warmup * ticks), ticks - 1)\n    heights = curve(np.arange(ticks - rising) / (ticks - rising))\n    heights = heights / heights.max()  # reach the peak even if the curve''s top falls between two ticks\n    ramp = heights[0] * np.arange(1, rising + 1) / (rising + 1)\n    step = np.arange(total_steps)\n    rates: Array = peak * np.concatenate([ramp, heights])[step * ticks // total_steps]\n    rates *= np.array(multipliers)[step * len(multipliers) // total_steps]\n    return rates\n\n\nclass RateTable(torch.optim.lr_scheduler.LRScheduler):\n    \"\"\"G"');
INSERT INTO "study_system_attributes" VALUES(6,1,'dashboard:note_str:2','"ives the first parameter group `rates` in turn, then holds the last. Others keep their ratios.\"\"\"\n\n    def __init__(self, optimizer: torch.optim.Optimizer, rates: list[float]) -> None:\n        starts = [float(group.get(\"initial_lr\", group[\"lr\"])) for group in optimizer.param_groups]\n        if not starts[0] > 0:\n            raise ValueError(f\"The first parameter group''s lr must be positive, got {starts[0]}.\")\n        self.rates = rates\n        self.ratios = [start / starts[0] for start in starts]\n        super().__init__(optimizer)\n\n    def get_lr(self) -> list[Any]:\n        rate = self.rates[min(self.last_epoch, len(self.rates) - 1)]\n        return [rate * ratio for ratio in self.ratios]\n\n    def state_dict(self) -> dict[str, Any]:\n        return {key: value for key, value in super().state_dict().items() if key != \"rates\"}\n\n    def load_state_dict(self, state_dict: dict[str, Any]) -> None:\n        super().load_state_dict(state_dict)\n        # Making a scheduler overwrites the optimizer''s rates, so restore them: then any load order works.\n        for group, rate in zip(self.optimizer.param_groups, self.get_lr(), strict=True):\n            group[\"lr\"] = group[\"lr\"].fill_(rate) if torch.is_tensor(group[\"lr\"]) else rate\n```\n\n### Reading this dashboard\n\n**Intermediate values.** A pruning signal\\: the accuracy of each epoch\\''s averaged weights\\. It flatters a schedule whose rate is still high\\. A finished trial\\''s value is that of its final weights\\.\n\nThe best schedules are drawn on the History page, and `lrsearch dashboard` shows more. Workers rewrite this note as trials end, so edits to it are lost.\n"');
INSERT INTO "study_system_attributes" VALUES(7,1,'dashboard:plot_data:schedule-rates:0','"{\"data\":[{\"uid\":\"rates-0\",\"name\":\"direct constant #0\",\"legendgroup\":\"0\",\"mode\":\"lines\",\"line\":{\"color\":\"#80868b\",\"dash\":\"solid\",\"width\":3,\"shape\":\"hv\"},\"hovertemplate\":\"%{fullData.name}<br>epoch %{x:.3~r}: rate %{y:.3~g}<extra></extra>\",\"x\":[0.0,0.1667,4.0],\"y\":[0.0419,0.08379,0.08379],\"fill\":\"tozeroy\",\"fillcolor\":\"rgba(128,134,139,0.1)\",\"yaxis\":\"y\"},{\"uid\":\"rates-1\",\"name\":\"direct cosine #1\",\"legendgroup\":\"1\",\"mode\":\"lines\",\"line\":{\"color\":\"#2f7de1\",\"dash\":\"solid\",\"width\":1.7,\"shape\":\"hv\"},\"hovertemplate\":\"%{fullData.name}<br>epoch %{x:.3~r}: rate %{y:.3~g}<extra></extra>\",\"x\":[0.0,0.1667,0.3333,0.5,0.6667,0.8333,1.0,1.167,1.333,1.5,1.667,1.833,2.0,2.167,2.333,2.5,2.667,2.833,3.0,3.167,3.333,3.5,3.667,3.833,4.0],\"y\":[0.02095,0.0419,0.06284,0.08379,0.08332,0.08193,0.07964,0.07651,0.07261,0.06802,0.06284,0.0572,0.05122,0.04503,0.03876,0.03257,0.02659,0.02095,0.01577,0.01118,0.00728,0.004149,0.001861,0.0004679,0.0004679],\"yaxis\":\"y\"},{\"uid\":\"rates-2\",\"name\":\"multiscale cosine_restarts #2\",\"legendgroup\":\"2\",\"mode\":\"lines\",\"line\":{\"color\":\"#207084\",\"dash\":\"solid\",\"width\":1.7,\"shape\":\"hv\"},\"hovertemplate\":\"%{fullData.name}<br>epoch %{x:.3~r}: rate %{y:.3~g}<extra></extra>\",\"x\":[0.0,0.1667,0.3333,0.5,0.6667,0.8333,1.0,1.167,1.333,1.5,1.667,1.833,2.0,2.167,2.333,2.5,2.667,2.833,3.0,3.167,3.333,3.5,3.667,3.833,4.0],\"y\":[0.0419,0.08379,0.06807,0.03271,0.004238,0.08154,0.04498,0.02642,0.009032,0.0002907,0.0561,0.04752,0.024,0.01403,0.005574,0.0006914,0.04027,0.03763,0.03263,0.02596,0.01851,0.01131,0.005328,0.001379,0.001379],\"yaxis\":\"y\"},{\"uid\":\"rates-6\",\"name\":\"direct one_cycle #6\",\"legendgroup\":\"6\",\"mode\":\"lines\",\"line\":{\"color\":\"#845c84\",\"dash\":\"solid\",\"width\":1.7,\"shape\":\"hv\"},\"hovertemplate\":\"%{fullData.name}<br>epoch %{x:.3~r}: rate %{y:.3~g}<extra></extra>\",\"x\":[0.0,0.1667,0.3333,0.5,0.6667,0.8333,1.0,1.167,1.333,1.5,1.667,1.833,2.0,2.167,2.333,2.5,2.667,2.833,3.0,3.167,3.333,3.5,3.667,3.833,4.0],\"y\":[0.001626,0.003253,0.004879,0.122,0.1212,0.119,0.1153,0.1103,0.1041,0.09684,0.08868,0.07984,0.07053,0.06099,0.0514"');
INSERT INTO "study_system_attributes" VALUES(8,1,'dashboard:plot_data:schedule-rates:1','"5,0.04214,0.0333,0.02514,0.01786,0.01165,0.006648,0.002985,0.0007514,4.879e-07,4.879e-07],\"yaxis\":\"y\"}],\"layout\":{\"uirevision\":\"kept\",\"paper_bgcolor\":\"rgba(0,0,0,0)\",\"plot_bgcolor\":\"rgba(0,0,0,0)\",\"font\":{\"family\":\"system-ui, -apple-system, ''Segoe UI'', Roboto, sans-serif\",\"size\":11,\"color\":\"#80868b\"},\"margin\":{\"l\":56,\"r\":12,\"t\":64,\"b\":40},\"hovermode\":\"closest\",\"showlegend\":true,\"legend\":{\"orientation\":\"h\",\"x\":0,\"y\":-0.16,\"yanchor\":\"top\"},\"modebar\":{\"bgcolor\":\"rgba(0,0,0,0)\",\"color\":\"#80868b\",\"activecolor\":\"#80868b\",\"orientation\":\"v\"},\"xaxis\":{\"title\":{\"text\":\"Epoch\",\"standoff\":8},\"gridcolor\":\"rgba(128,134,139,0.18)\",\"zeroline\":false,\"automargin\":true,\"ticklabelstandoff\":4,\"exponentformat\":\"e\",\"autorangeoptions\":{\"minallowed\":0,\"maxallowed\":4.02},\"anchor\":\"y\",\"dtick\":1},\"yaxis\":{\"title\":{\"text\":\"Learning rate\",\"standoff\":8},\"gridcolor\":\"rgba(128,134,139,0.18)\",\"zeroline\":false,\"automargin\":true,\"ticklabelstandoff\":4,\"exponentformat\":\"e\",\"rangemode\":\"tozero\",\"domain\":[0.0,1.0]},\"title\":{\"text\":\"Best schedules: learning rate\",\"x\":0,\"xanchor\":\"left\",\"font\":{\"size\":20,\"weight\":700}}}}"');
INSERT INTO "study_system_attributes" VALUES(9,1,'dashboard:plot_data:schedule-scores:0','"{\"data\":[{\"uid\":\"accuracy-0\",\"name\":\"direct constant #0\",\"legendgroup\":\"0\",\"mode\":\"lines\",\"line\":{\"color\":\"#80868b\",\"dash\":\"solid\",\"width\":3},\"hovertemplate\":\"%{fullData.name}<br>epoch %{x:.3~r}: %{y:.4~g}<extra></extra>\",\"x\":[1,2,3,4],\"y\":[0.75,0.85,0.925,0.915],\"yaxis\":\"y\"},{\"uid\":\"accuracy-1\",\"name\":\"direct cosine #1\",\"legendgroup\":\"1\",\"mode\":\"lines\",\"line\":{\"color\":\"#2f7de1\",\"dash\":\"solid\",\"width\":1.7},\"hovertemplate\":\"%{fullData.name}<br>epoch %{x:.3~r}: %{y:.4~g}<extra></extra>\",\"x\":[1,2,3,4],\"y\":[0.56,0.86,0.895,0.91],\"yaxis\":\"y\"},{\"uid\":\"accuracy-2\",\"name\":\"multiscale cosine_restarts #2\",\"legendgroup\":\"2\",\"mode\":\"lines\",\"line\":{\"color\":\"#207084\",\"dash\":\"solid\",\"width\":1.7},\"hovertemplate\":\"%{fullData.name}<br>epoch %{x:.3~r}: %{y:.4~g}<extra></extra>\",\"x\":[1,2,3,4],\"y\":[0.725,0.76,0.865,0.88],\"yaxis\":\"y\"},{\"uid\":\"accuracy-6\",\"name\":\"direct one_cycle #6\",\"legendgroup\":\"6\",\"mode\":\"lines\",\"line\":{\"color\":\"#845c84\",\"dash\":\"solid\",\"width\":1.7},\"hovertemplate\":\"%{fullData.name}<br>epoch %{x:.3~r}: %{y:.4~g}<extra></extra>\",\"x\":[1,2,3,4],\"y\":[0.615,0.815,0.85,0.86],\"yaxis\":\"y\"}],\"layout\":{\"uirevision\":\"kept\",\"paper_bgcolor\":\"rgba(0,0,0,0)\",\"plot_bgcolor\":\"rgba(0,0,0,0)\",\"font\":{\"family\":\"system-ui, -apple-system, ''Segoe UI'', Roboto, sans-serif\",\"size\":11,\"color\":\"#80868b\"},\"margin\":{\"l\":56,\"r\":12,\"t\":64,\"b\":40},\"hovermode\":\"closest\",\"showlegend\":true,\"legend\":{\"orientation\":\"h\",\"x\":0,\"y\":-0.16,\"yanchor\":\"top\"},\"modebar\":{\"bgcolor\":\"rgba(0,0,0,0)\",\"color\":\"#80868b\",\"activecolor\":\"#80868b\",\"orientation\":\"v\"},\"xaxis\":{\"title\":{\"text\":\"Epoch\",\"standoff\":8},\"gridcolor\":\"rgba(128,134,139,0.18)\",\"zeroline\":false,\"automargin\":true,\"ticklabelstandoff\":4,\"exponentformat\":\"e\",\"autorangeoptions\":{\"minallowed\":0,\"maxallowed\":4.02},\"anchor\":\"y\",\"dtick\":1},\"yaxis\":{\"title\":{\"text\":\"Validation accuracy\",\"standoff\":8},\"gridcolor\":\"rgba(128,134,139,0.18)\",\"zeroline\":false,\"automargin\":true,\"ticklabelstandoff\":4,\"exponentformat\":\"e\",\"autorangeoptions\":{\"minallowed\":0.5344500000000001,\"maxallowed\":0.95055},\"domain\":[0.0,1.0]},\"t"');
INSERT INTO "study_system_attributes" VALUES(10,1,'dashboard:plot_data:schedule-scores:1','"itle\":{\"text\":\"Best schedules: accuracy\",\"x\":0,\"xanchor\":\"left\",\"font\":{\"size\":20,\"weight\":700}}}}"');
CREATE TABLE study_user_attributes (
	study_user_attribute_id INTEGER NOT NULL, 
	study_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (study_user_attribute_id), 
	UNIQUE (study_id, "key"), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "study_user_attributes" VALUES(1,1,'lrsearch','{"format": 1, "id": "a44742c753bd4d65b7bc291ceb2f9dab", "settings": {"task": "grid_task.py:task", "options": {}, "trials": 8, "timeout": null, "seed": 0, "sampler": "tpe", "pruner": "schedule", "training": {"epochs": 4, "batch_size": 16, "optimizer": "sgd", "momentum": {"low": 0.5, "high": 0.9, "log": false}, "weight_decay": 0.001, "engine": "auto", "data": "split", "pack": "auto", "shuffle": true}, "schedules": {"families": ["constant", "cosine", "cosine_restarts", "cyclic", "exponential", "inverse_power", "linear", "multi_step", "one_cycle", "plateau", "polynomial", "rex", "spline", "step", "tanh", "wsd"], "peak": {"low": 0.01, "high": 0.3, "log": true}, "warmup": {"low": 0.0, "high": 0.3, "log": false}, "per_epoch": false, "named": {}, "constant": {}, "cosine": {"floor": 0.0, "end": 1.0}, "cosine_restarts": {"cycles": {"low": 2, "high": 4, "log": false}, "extra": 0.0, "growth": {"low": 1.0, "high": 2.0, "log": false}, "shrink": 1.0, "floor": 0.0}, "cyclic": {"cycles": {"low": 2, "high": 4, "log": false}, "extra": 0.0, "rise": 0.5, "shrink": {"low": 0.3, "high": 1.0, "log": false}, "fade": 1.0, "floor": 0.02}, "exponential": {"factor": {"low": 0.005, "high": 0.3, "log": true}, "every": 1.0, "floor": 0.0}, "inverse_power": {"speed": {"low": 2.0, "high": 100.0, "log": true}, "power": {"low": 0.5, "high": 1.5, "log": false}}, "linear": {"floor": 0.0, "end": 1.0}, "multi_step": {"factor": {"low": 0.1, "high": 0.5, "log": true}, "first": {"low": 0.4, "high": 0.8, "log": false}, "second": {"low": 0.8, "high": 0.95, "log": false}, "third": 1.0, "fourth": 1.0}, "one_cycle": {"rise": {"low": 0.05, "high": 0.4, "log": false}, "start": 0.04, "floor": 4e-06, "curve": "cosine", "phases": 2}, "plateau": {"factor": {"low": 0.1, "high": 0.5, "log": true}, "patience": {"low": 0, "high": 2, "log": false}, "threshold": {"low": 0.001, "high": 0.01, "log": true}, "pause": 0, "floor": 0.001}, "polynomial": {"power": {"low": 0.5, "high": 2.5, "log": true}, "floor": 0.0, "end": 1.0}, "rex": {"bend": {"low": 0.3, "high": 0.9, "log": false}, "floor": 0.0}, "spline": {"at_0": 1.0, "at_25": {"low": 0.3, "high": 2.0, "log": true}, "at_50": {"low": 0.15, "high": 2.0, "log": true}, "at_75": {"low": 0.05, "high": 1.0, "log": true}, "at_100": {"low": 0.0, "high": 0.1, "log": false}}, "step": {"factor": {"low": 0.1, "high": 0.5, "log": true}, "every": {"low": 0.2, "high": 0.45, "log": false}}, "tanh": {"lower": {"low": -7.0, "high": -2.0, "log": false}, "upper": 3.0, "floor": 0.0}, "wsd": {"cooldown": {"low": 0.15, "high": 0.7, "log": false}, "curve": ["cosine", "linear", "sqrt"], "sag": 0.0, "floor": 0.0, "end": 1.0}}, "multiscale": {"grids": ["2-4-8", "8"], "coarse": {"low": 0.2, "high": 0.8, "log": false}, "recognised": {"low": 0.7, "high": 0.9, "log": false}, "factor": {"low": 0.25, "high": 1.0, "log": true}, "stop": null}, "confirm": {"finalists": 1, "seeds": 2, "margin": 0.003}, "faults": {"grace": 30.0, "retries": 4, "checkpoint_every": 60.0}}, "task": {"metric": "accuracy", "direction": "maximize", "updates": 24, "fingerprint": {"data": "35e0e7dd4f160899", "model": "d119df7fbe62658e", "loss": "0dfd3e0b790f8975", "metric": "ebec85418ac3dd9e", "grids": "0916d8058d8b0eab", "prepared inputs": 1.3220683323212603, "loss values": 0.7126333713531494, "metric values": 0.535}}, "peak": {"low": 0.01, "high": 0.3, "log": true, "integer": false}}');
INSERT INTO "study_user_attributes" VALUES(2,1,'lrsearch:confirmed','{"candidates": [0, 1, 2], "seeds": 2, "search_results": 8}');
INSERT INTO "study_user_attributes" VALUES(3,1,'Intermediate values','"A pruning signal: the accuracy of each epoch''s averaged weights. It flatters a schedule whose rate is still high. A finished trial''s value is that of its final weights."');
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
INSERT INTO "trial_intermediate_values" VALUES(1,1,1,0.7,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(2,1,2,0.835,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(3,1,3,0.905,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(4,1,4,0.92,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(5,2,1,0.465,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(6,2,2,0.745,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(7,2,3,0.88,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(8,2,4,0.915,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(9,3,1,0.59,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(10,3,2,0.755,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(11,3,3,0.83,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(12,3,4,0.89,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(13,4,1,0.505,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(14,4,2,0.695,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(15,5,1,0.58,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(16,5,2,0.635,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(17,5,3,0.65,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(18,5,4,0.67,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(19,6,1,0.525,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(20,6,2,0.68,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(21,7,1,0.53,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(22,7,2,0.81,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(23,7,3,0.84,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(24,7,4,0.855,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(25,8,1,0.395,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(26,8,2,0.4,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(27,8,3,0.41,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(28,8,4,0.41,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(29,9,1,0.685,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(30,9,2,0.855,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(31,9,3,0.905,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(32,9,4,0.93,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(33,10,1,0.715,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(34,10,2,0.82,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(35,10,3,0.955,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(36,10,4,0.93,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(37,11,1,0.625,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(38,11,2,0.705,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(39,11,3,0.76,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(40,11,4,0.855,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(41,12,1,0.53,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(42,12,2,0.755,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(43,12,3,0.87,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(44,12,4,0.925,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(45,13,1,0.535,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(46,13,2,0.765,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(47,13,3,0.84,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(48,13,4,0.91,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(49,14,1,0.66,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(50,14,2,0.755,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(51,14,3,0.82,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(52,14,4,0.895,'FINITE');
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
INSERT INTO "trial_params" VALUES(1,1,'family',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["constant", "cosine", "cosine_restarts", "cyclic", "exponential", "inverse_power", "linear", "multi_step", "one_cycle", "plateau", "polynomial", "rex", "spline", "step", "tanh", "wsd"]}}');
INSERT INTO "trial_params" VALUES(2,1,'peak',8.37916580451905645965e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.01, "high": 0.3, "log": true}}');
INSERT INTO "trial_params" VALUES(3,1,'warmup',4.815485505516362702e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 0.3, "log": false}}');
INSERT INTO "trial_params" VALUES(4,1,'momentum',6.36495059427645060168e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 0.9, "log": false}}');
INSERT INTO "trial_params" VALUES(5,1,'multiscale.grids',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["2-4-8", "8"]}}');
INSERT INTO "trial_params" VALUES(6,2,'family',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["constant", "cosine", "cosine_restarts", "cyclic", "exponential", "inverse_power", "linear", "multi_step", "one_cycle", "plateau", "polynomial", "rex", "spline", "step", "tanh", "wsd"]}}');
INSERT INTO "trial_params" VALUES(7,2,'peak',8.37916580451905645965e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.01, "high": 0.3, "log": true}}');
INSERT INTO "trial_params" VALUES(8,2,'warmup',1.44214464740905073947e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 0.3, "log": false}}');
INSERT INTO "trial_params" VALUES(9,2,'momentum',8.85788223987020284511e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 0.9, "log": false}}');
INSERT INTO "trial_params" VALUES(10,2,'multiscale.grids',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["2-4-8", "8"]}}');
INSERT INTO "trial_params" VALUES(11,3,'family',2.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["constant", "cosine", "cosine_restarts", "cyclic", "exponential", "inverse_power", "linear", "multi_step", "one_cycle", "plateau", "polynomial", "rex", "spline", "step", "tanh", "wsd"]}}');
INSERT INTO "trial_params" VALUES(12,3,'peak',8.37916580451905645965e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.01, "high": 0.3, "log": true}}');
INSERT INTO "trial_params" VALUES(13,3,'warmup',3.42517285818742592273e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 0.3, "log": false}}');
INSERT INTO "trial_params" VALUES(14,3,'momentum',8.99755762650710666505e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 0.9, "log": false}}');
INSERT INTO "trial_params" VALUES(15,3,'cosine_restarts.cycles',4.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 2, "high": 4}}');
INSERT INTO "trial_params" VALUES(16,3,'cosine_restarts.growth',1.34197073007614253725e+00,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1.0, "high": 2.0, "log": false}}');
INSERT INTO "trial_params" VALUES(17,3,'multiscale.grids',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["2-4-8", "8"]}}');
INSERT INTO "trial_params" VALUES(18,3,'multiscale.coarse',7.47641339942158866804e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.2, "high": 0.8, "log": false}}');
INSERT INTO "trial_params" VALUES(19,3,'multiscale.recognised',7.12928599690711095604e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.7, "high": 0.9, "log": false}}');
INSERT INTO "trial_params" VALUES(20,3,'multiscale.factor',6.95964707078330691025e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.25, "high": 1.0, "log": true}}');
INSERT INTO "trial_params" VALUES(21,4,'family',9.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["constant", "cosine", "cosine_restarts", "cyclic", "exponential", "inverse_power", "linear", "multi_step", "one_cycle", "plateau", "polynomial", "rex", "spline", "step", "tanh", "wsd"]}}');
INSERT INTO "trial_params" VALUES(22,4,'peak',1.13382647444283474191e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.01, "high": 0.3, "log": true}}');
INSERT INTO "trial_params" VALUES(23,4,'warmup',1.14799666787899698472e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 0.3, "log": false}}');
INSERT INTO "trial_params" VALUES(24,4,'momentum',8.36108262253998479884e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 0.9, "log": false}}');
INSERT INTO "trial_params" VALUES(25,4,'plateau.factor',4.24858709996484895654e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.1, "high": 0.5, "log": true}}');
INSERT INTO "trial_params" VALUES(26,4,'plateau.patience',1.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 0, "high": 2}}');
INSERT INTO "trial_params" VALUES(27,4,'plateau.threshold',3.03859011130910849907e-03,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.001, "high": 0.01, "log": true}}');
INSERT INTO "trial_params" VALUES(28,4,'multiscale.grids',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["2-4-8", "8"]}}');
INSERT INTO "trial_params" VALUES(29,5,'family',6.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["constant", "cosine", "cosine_restarts", "cyclic", "exponential", "inverse_power", "linear", "multi_step", "one_cycle", "plateau", "polynomial", "rex", "spline", "step", "tanh", "wsd"]}}');
INSERT INTO "trial_params" VALUES(30,5,'peak',1.53091056639710603598e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.01, "high": 0.3, "log": true}}');
INSERT INTO "trial_params" VALUES(31,5,'warmup',9.96368768993898257235e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 0.3, "log": false}}');
INSERT INTO "trial_params" VALUES(32,5,'momentum',5.66418501897500648034e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 0.9, "log": false}}');
INSERT INTO "trial_params" VALUES(33,5,'multiscale.grids',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["2-4-8", "8"]}}');
INSERT INTO "trial_params" VALUES(34,5,'multiscale.coarse',5.83378023237649756538e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.2, "high": 0.8, "log": false}}');
INSERT INTO "trial_params" VALUES(35,5,'multiscale.recognised',0.882097215124735,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.7, "high": 0.9, "log": false}}');
INSERT INTO "trial_params" VALUES(36,5,'multiscale.factor',5.04682802292585441783e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.25, "high": 1.0, "log": true}}');
INSERT INTO "trial_params" VALUES(37,6,'family',3.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["constant", "cosine", "cosine_restarts", "cyclic", "exponential", "inverse_power", "linear", "multi_step", "one_cycle", "plateau", "polynomial", "rex", "spline", "step", "tanh", "wsd"]}}');
INSERT INTO "trial_params" VALUES(38,6,'peak',0.0383261300560981,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.01, "high": 0.3, "log": true}}');
INSERT INTO "trial_params" VALUES(39,6,'warmup',1.5543683302819538694e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 0.3, "log": false}}');
INSERT INTO "trial_params" VALUES(40,6,'momentum',8.51131335691390544795e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 0.9, "log": false}}');
INSERT INTO "trial_params" VALUES(41,6,'cyclic.cycles',3.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 2, "high": 4}}');
INSERT INTO "trial_params" VALUES(42,6,'cyclic.shrink',7.91253196527819113725e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(43,6,'multiscale.grids',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["2-4-8", "8"]}}');
INSERT INTO "trial_params" VALUES(44,7,'family',8.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["constant", "cosine", "cosine_restarts", "cyclic", "exponential", "inverse_power", "linear", "multi_step", "one_cycle", "plateau", "polynomial", "rex", "spline", "step", "tanh", "wsd"]}}');
INSERT INTO "trial_params" VALUES(45,7,'peak',1.21978246601879891652e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.01, "high": 0.3, "log": true}}');
INSERT INTO "trial_params" VALUES(46,7,'warmup',0.069591612134791,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 0.3, "log": false}}');
INSERT INTO "trial_params" VALUES(47,7,'momentum',5.52410202303799224843e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 0.9, "log": false}}');
INSERT INTO "trial_params" VALUES(48,7,'one_cycle.rise',1.03896786424337722598e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.05, "high": 0.4, "log": false}}');
INSERT INTO "trial_params" VALUES(49,7,'multiscale.grids',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["2-4-8", "8"]}}');
INSERT INTO "trial_params" VALUES(50,8,'family',7.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["constant", "cosine", "cosine_restarts", "cyclic", "exponential", "inverse_power", "linear", "multi_step", "one_cycle", "plateau", "polynomial", "rex", "spline", "step", "tanh", "wsd"]}}');
INSERT INTO "trial_params" VALUES(51,8,'peak',1.08159006440268351534e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.01, "high": 0.3, "log": true}}');
INSERT INTO "trial_params" VALUES(52,8,'warmup',1.57963652428152606654e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 0.3, "log": false}}');
INSERT INTO "trial_params" VALUES(53,8,'momentum',0.537560048064737,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 0.9, "log": false}}');
INSERT INTO "trial_params" VALUES(54,8,'multi_step.factor',3.43200449170822041722e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.1, "high": 0.5, "log": true}}');
INSERT INTO "trial_params" VALUES(55,8,'multi_step.first',5.26650384311919572688e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.4, "high": 0.8, "log": false}}');
INSERT INTO "trial_params" VALUES(56,8,'multi_step.second',8.61453144182970920184e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.8, "high": 0.95, "log": false}}');
INSERT INTO "trial_params" VALUES(57,8,'multiscale.grids',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["2-4-8", "8"]}}');
INSERT INTO "trial_params" VALUES(58,8,'multiscale.coarse',6.26186739024727545555e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.2, "high": 0.8, "log": false}}');
INSERT INTO "trial_params" VALUES(59,8,'multiscale.recognised',7.17880345803540653726e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.7, "high": 0.9, "log": false}}');
INSERT INTO "trial_params" VALUES(60,8,'multiscale.factor',2.51692268496571058822e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.25, "high": 1.0, "log": true}}');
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
INSERT INTO "trial_user_attributes" VALUES(1,1,'job','"sweep/constant/0"');
INSERT INTO "trial_user_attributes" VALUES(2,1,'schedule','"constant:peak=0.08379165804519056,warmup=0.04815485505516363"');
INSERT INTO "trial_user_attributes" VALUES(3,1,'seed','4075685440');
INSERT INTO "trial_user_attributes" VALUES(4,1,'momentum','0.6364950594276451');
INSERT INTO "trial_user_attributes" VALUES(5,1,'weight_decay','0.001');
INSERT INTO "trial_user_attributes" VALUES(6,1,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(7,1,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(8,1,'engine','"torch"');
INSERT INTO "trial_user_attributes" VALUES(9,1,'started','1798912324.0620072');
INSERT INTO "trial_user_attributes" VALUES(10,1,'ladder','{"grids": [8], "coarse": 0.5, "recognised": null, "factor": 1.0, "stop": null, "at": []}');
INSERT INTO "trial_user_attributes" VALUES(11,1,'history','{"loss": [0.5844377875328064, 0.45529070496559143, 0.32869753241539, 0.26144370436668396], "accuracy": [0.75, 0.85, 0.925, 0.915], "averaged_accuracy": [0.7, 0.835, 0.905, 0.92], "seconds": [0.00410995800029923, 0.008134557999255776, 0.005120824999721663, 0.005062478000581905], "grid": [8, 8, 8, 8], "recognised": [0.8020833333333334, 0.9270833333333334, 0.9583333333333334, 0.9583333333333334], "cpu_seconds": [0.0029607539999996213, 0.00589414399999999, 0.008173312000001154, 0.01052231500000067], "updated": 1798912324.9998193}');
INSERT INTO "trial_user_attributes" VALUES(12,2,'job','"sweep/cosine/0"');
INSERT INTO "trial_user_attributes" VALUES(13,2,'schedule','"cosine:peak=0.08379165804519056,warmup=0.14421446474090507,floor=0,end=1"');
INSERT INTO "trial_user_attributes" VALUES(14,2,'seed','2110290137');
INSERT INTO "trial_user_attributes" VALUES(15,2,'momentum','0.8857882239870203');
INSERT INTO "trial_user_attributes" VALUES(16,2,'weight_decay','0.001');
INSERT INTO "trial_user_attributes" VALUES(17,2,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(18,2,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(19,2,'engine','"torch"');
INSERT INTO "trial_user_attributes" VALUES(20,2,'started','1798912325.0114539');
INSERT INTO "trial_user_attributes" VALUES(21,2,'ladder','{"grids": [8], "coarse": 0.5, "recognised": null, "factor": 1.0, "stop": null, "at": []}');
INSERT INTO "trial_user_attributes" VALUES(22,2,'history','{"loss": [0.7382333874702454, 0.4756067395210266, 0.3338848352432251, 0.25577524304389954], "accuracy": [0.56, 0.86, 0.895, 0.91], "averaged_accuracy": [0.465, 0.745, 0.88, 0.915], "seconds": [0.00496376000046439, 0.005738982999901054, 0.005019161999371136, 0.005037450000600074], "grid": [8, 8, 8, 8], "recognised": [0.65625, 0.9270833333333334, 0.9479166666666666, 0.9583333333333334], "cpu_seconds": [0.0036594190000007742, 0.006790236000001393, 0.009524611000001126, 0.01224237000000139], "updated": 1798912325.0581396}');
INSERT INTO "trial_user_attributes" VALUES(23,3,'job','"opening/cosine_restarts/0"');
INSERT INTO "trial_user_attributes" VALUES(24,3,'schedule','"cosine_restarts:peak=0.08379165804519056,warmup=0.03425172858187426,cycles=4,extra=0,growth=1.3419707300761425,shrink=1,floor=0"');
INSERT INTO "trial_user_attributes" VALUES(25,3,'seed','3594738832');
INSERT INTO "trial_user_attributes" VALUES(26,3,'momentum','0.8997557626507107');
INSERT INTO "trial_user_attributes" VALUES(27,3,'weight_decay','0.001');
INSERT INTO "trial_user_attributes" VALUES(28,3,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(29,3,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(30,3,'engine','"torch"');
INSERT INTO "trial_user_attributes" VALUES(31,3,'started','1798912325.0648544');
INSERT INTO "trial_user_attributes" VALUES(32,3,'ladder','{"grids": [2, 4, 8], "coarse": 0.7476413399421589, "recognised": 0.7129285996907111, "factor": 0.6959647070783307, "stop": null, "at": []}');
INSERT INTO "trial_user_attributes" VALUES(33,3,'history','{"loss": [0.6713731288909912, 0.5101193785667419, 0.41389864683151245, 0.32081443071365356], "accuracy": [0.725, 0.76, 0.865, 0.88], "averaged_accuracy": [0.59, 0.755, 0.83, 0.89], "seconds": [0.004565442000057374, 0.009504083000138053, 0.005807315999845741, 0.004127494000385923], "grid": [2, 4, 8, 8], "recognised": [0.6666666666666666, 0.8229166666666666, 0.8854166666666666, 0.90625], "cpu_seconds": [0.004026219999999636, 0.010878900999999885, 0.014475154999999518, 0.01658454999999881], "updated": 1798912325.1148627}');
INSERT INTO "trial_user_attributes" VALUES(34,3,'replay','"cosine_restarts:peak=0.08379165804519056,warmup=0.03425172858187426,cycles=4,extra=0,growth=1.3419707300761425,shrink=1,floor=0,multipliers=1:0.6959647070783307:0.4843668734986266x2"');
INSERT INTO "trial_user_attributes" VALUES(35,4,'job','"sampled/0"');
INSERT INTO "trial_user_attributes" VALUES(36,4,'schedule','"plateau:peak=0.11338264744428347,warmup=0.1147996667878997,factor=0.4248587099964849,patience=1,threshold=0.0030385901113091085,pause=0,floor=0.001"');
INSERT INTO "trial_user_attributes" VALUES(37,4,'seed','2132094034');
INSERT INTO "trial_user_attributes" VALUES(38,4,'momentum','0.8361082622539985');
INSERT INTO "trial_user_attributes" VALUES(39,4,'weight_decay','0.001');
INSERT INTO "trial_user_attributes" VALUES(40,4,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(41,4,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(42,4,'engine','"torch"');
INSERT INTO "trial_user_attributes" VALUES(43,4,'started','1798912325.1231024');
INSERT INTO "trial_user_attributes" VALUES(44,4,'ladder','{"grids": [8], "coarse": 0.5, "recognised": null, "factor": 1.0, "stop": null, "at": []}');
INSERT INTO "trial_user_attributes" VALUES(45,4,'history','{"loss": [0.7225039601325989, 0.4923146069049835], "accuracy": [0.5, 0.795], "averaged_accuracy": [0.505, 0.695], "seconds": [0.0032208839993472793, 0.004857609999817214], "grid": [8, 8], "recognised": [0.6041666666666666, 0.8958333333333334], "cpu_seconds": [0.0024128799999996176, 0.004955812999999143], "updated": 1798912325.1479106}');
INSERT INTO "trial_user_attributes" VALUES(46,4,'replay','"plateau:peak=0.11338264744428347,warmup=0.1147996667878997,factor=0.4248587099964849,patience=1,threshold=0.0030385901113091085,pause=0,floor=0.001,multipliers=1x4"');
INSERT INTO "trial_user_attributes" VALUES(47,5,'job','"sampled/1"');
INSERT INTO "trial_user_attributes" VALUES(48,5,'schedule','"linear:peak=0.01530910566397106,warmup=0.09963687689938983,floor=0,end=1"');
INSERT INTO "trial_user_attributes" VALUES(49,5,'seed','735949000');
INSERT INTO "trial_user_attributes" VALUES(50,5,'momentum','0.5664185018975006');
INSERT INTO "trial_user_attributes" VALUES(51,5,'weight_decay','0.001');
INSERT INTO "trial_user_attributes" VALUES(52,5,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(53,5,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(54,5,'engine','"torch"');
INSERT INTO "trial_user_attributes" VALUES(55,5,'started','1798912325.1558383');
INSERT INTO "trial_user_attributes" VALUES(56,5,'ladder','{"grids": [2, 4, 8], "coarse": 0.5833780232376498, "recognised": 0.882097215124735, "factor": 0.5046828022925854, "stop": null, "at": []}');
INSERT INTO "trial_user_attributes" VALUES(57,5,'history','{"loss": [0.7251506447792053, 0.6759067177772522, 0.668527364730835, 0.6503949165344238], "accuracy": [0.49, 0.49, 0.53, 0.6], "averaged_accuracy": [0.58, 0.635, 0.65, 0.67], "seconds": [0.003418209999836108, 0.006166022999423149, 0.0058267640006306465, 0.0046526529995389865], "grid": [2, 4, 8, 8], "recognised": [0.5416666666666666, 0.5416666666666666, 0.53125, 0.5416666666666666], "cpu_seconds": [0.00301961200000056, 0.007280905000000004, 0.010948684000000153, 0.013096885999999586], "updated": 1798912325.1983178}');
INSERT INTO "trial_user_attributes" VALUES(58,5,'replay','"linear:peak=0.01530910566397106,warmup=0.09963687689938983,floor=0,end=1,multipliers=1:0.5046828022925854:0.25470473092989687x2"');
INSERT INTO "trial_user_attributes" VALUES(59,6,'job','"sampled/2"');
INSERT INTO "trial_user_attributes" VALUES(60,6,'schedule','"cyclic:peak=0.0383261300560981,warmup=0.1554368330281954,cycles=3,extra=0,rise=0.5,shrink=0.7912531965278191,fade=1,floor=0.02"');
INSERT INTO "trial_user_attributes" VALUES(61,6,'seed','245749918');
INSERT INTO "trial_user_attributes" VALUES(62,6,'momentum','0.8511313356913905');
INSERT INTO "trial_user_attributes" VALUES(63,6,'weight_decay','0.001');
INSERT INTO "trial_user_attributes" VALUES(64,6,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(65,6,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(66,6,'engine','"torch"');
INSERT INTO "trial_user_attributes" VALUES(67,6,'started','1798912325.20598');
INSERT INTO "trial_user_attributes" VALUES(68,6,'ladder','{"grids": [8], "coarse": 0.5, "recognised": null, "factor": 1.0, "stop": null, "at": []}');
INSERT INTO "trial_user_attributes" VALUES(69,6,'history','{"loss": [0.6486683487892151, 0.5793797373771667], "accuracy": [0.525, 0.715], "averaged_accuracy": [0.525, 0.68], "seconds": [0.003032380999684392, 0.005605131999800506], "grid": [8, 8], "recognised": [0.5520833333333334, 0.8333333333333334], "cpu_seconds": [0.0022813219999999745, 0.004783578000000066], "updated": 1798912325.2318516}');
INSERT INTO "trial_user_attributes" VALUES(70,7,'job','"sampled/3"');
INSERT INTO "trial_user_attributes" VALUES(71,7,'schedule','"one_cycle:peak=0.12197824660187989,warmup=0.069591612134791,rise=0.10389678642433772,start=0.04,floor=4e-06,curve=cosine,phases=2"');
INSERT INTO "trial_user_attributes" VALUES(72,7,'seed','1789245495');
INSERT INTO "trial_user_attributes" VALUES(73,7,'momentum','0.5524102023037992');
INSERT INTO "trial_user_attributes" VALUES(74,7,'weight_decay','0.001');
INSERT INTO "trial_user_attributes" VALUES(75,7,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(76,7,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(77,7,'engine','"torch"');
INSERT INTO "trial_user_attributes" VALUES(78,7,'started','1798912325.2387688');
INSERT INTO "trial_user_attributes" VALUES(79,7,'ladder','{"grids": [8], "coarse": 0.5, "recognised": null, "factor": 1.0, "stop": null, "at": []}');
INSERT INTO "trial_user_attributes" VALUES(80,7,'history','{"loss": [0.693907618522644, 0.5369560122489929, 0.4285952150821686, 0.39519575238227844], "accuracy": [0.615, 0.815, 0.85, 0.86], "averaged_accuracy": [0.53, 0.81, 0.84, 0.855], "seconds": [0.0031188410002869205, 0.004423768999913591, 0.004053182999996352, 0.0043568290002440335], "grid": [8, 8, 8, 8], "recognised": [0.65625, 0.875, 0.90625, 0.8854166666666666], "cpu_seconds": [0.00236984600000012, 0.004558318999999589, 0.006611611999999933, 0.008775398000000045], "updated": 1798912325.27542}');
INSERT INTO "trial_user_attributes" VALUES(81,8,'job','"sampled/4"');
INSERT INTO "trial_user_attributes" VALUES(82,8,'schedule','"multi_step:peak=0.010815900644026835,warmup=0.1579636524281526,factor=0.34320044917082204,first=0.5266503843119196,second=0.8614531441829709,third=1,fourth=1"');
INSERT INTO "trial_user_attributes" VALUES(83,8,'seed','3504198468');
INSERT INTO "trial_user_attributes" VALUES(84,8,'momentum','0.537560048064737');
INSERT INTO "trial_user_attributes" VALUES(85,8,'weight_decay','0.001');
INSERT INTO "trial_user_attributes" VALUES(86,8,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(87,8,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(88,8,'engine','"torch"');
INSERT INTO "trial_user_attributes" VALUES(89,8,'started','1798912325.2827225');
INSERT INTO "trial_user_attributes" VALUES(90,8,'ladder','{"grids": [2, 4, 8], "coarse": 0.6261867390247275, "recognised": 0.7178803458035407, "factor": 0.25169226849657106, "stop": null, "at": []}');
INSERT INTO "trial_user_attributes" VALUES(91,8,'history','{"loss": [0.8227649331092834, 0.786544680595398, 0.7613773345947266, 0.7558590769767761], "accuracy": [0.39, 0.41, 0.41, 0.415], "averaged_accuracy": [0.395, 0.4, 0.41, 0.41], "seconds": [0.003133012000034796, 0.006137861999377492, 0.0046611249999841675, 0.005550109999603592], "grid": [2, 4, 4, 8], "recognised": [0.4270833333333333, 0.4270833333333333, 0.4270833333333333, 0.4270833333333333], "cpu_seconds": [0.002868773999999963, 0.006967852000000274, 0.009498290000000686, 0.013034945000000686], "updated": 1798912325.3258517}');
INSERT INTO "trial_user_attributes" VALUES(92,8,'replay','"multi_step:peak=0.010815900644026835,warmup=0.1579636524281526,factor=0.34320044917082204,first=0.5266503843119196,second=0.8614531441829709,third=1,fourth=1,multipliers=1:0.25169226849657106x2:0.06334899802095002"');
INSERT INTO "trial_user_attributes" VALUES(93,9,'job','"confirm/0/0"');
INSERT INTO "trial_user_attributes" VALUES(94,9,'schedule','"constant:peak=0.08379165804519056,warmup=0.04815485505516363"');
INSERT INTO "trial_user_attributes" VALUES(95,9,'seed','3593039913');
INSERT INTO "trial_user_attributes" VALUES(96,9,'momentum','0.6364950594276451');
INSERT INTO "trial_user_attributes" VALUES(97,9,'weight_decay','0.001');
INSERT INTO "trial_user_attributes" VALUES(98,9,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(99,9,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(100,9,'engine','"torch"');
INSERT INTO "trial_user_attributes" VALUES(101,9,'started','1798912325.3351238');
INSERT INTO "trial_user_attributes" VALUES(102,9,'ladder','{"grids": [8], "coarse": 0.5, "recognised": null, "factor": 1.0, "stop": null, "at": []}');
INSERT INTO "trial_user_attributes" VALUES(103,9,'history','{"loss": [0.7232261896133423, 0.5538621544837952, 0.40693044662475586, 0.31815415620803833], "accuracy": [0.81, 0.9, 0.905, 0.94], "averaged_accuracy": [0.685, 0.855, 0.905, 0.93], "seconds": [0.0030868920002831146, 0.004628926999430405, 0.004508396000346693, 0.0044651009993685875], "grid": [8, 8, 8, 8], "recognised": [0.7708333333333334, 0.90625, 0.9583333333333334, 0.96875], "cpu_seconds": [0.002336084999999599, 0.0046804310000001514, 0.006905858000000542, 0.009105587000000082], "updated": 1798912325.368176}');
INSERT INTO "trial_user_attributes" VALUES(104,9,'test_accuracy','0.9479166666666666');
INSERT INTO "trial_user_attributes" VALUES(105,10,'job','"confirm/1/0"');
INSERT INTO "trial_user_attributes" VALUES(106,10,'schedule','"cosine:peak=0.08379165804519056,warmup=0.14421446474090507,floor=0,end=1"');
INSERT INTO "trial_user_attributes" VALUES(107,10,'seed','3593039913');
INSERT INTO "trial_user_attributes" VALUES(108,10,'momentum','0.8857882239870203');
INSERT INTO "trial_user_attributes" VALUES(109,10,'weight_decay','0.001');
INSERT INTO "trial_user_attributes" VALUES(110,10,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(111,10,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(112,10,'engine','"torch"');
INSERT INTO "trial_user_attributes" VALUES(113,10,'started','1798912325.3759294');
INSERT INTO "trial_user_attributes" VALUES(114,10,'ladder','{"grids": [8], "coarse": 0.5, "recognised": null, "factor": 1.0, "stop": null, "at": []}');
INSERT INTO "trial_user_attributes" VALUES(115,10,'history','{"loss": [0.7254910469055176, 0.5254461169242859, 0.33980047702789307, 0.2881723642349243], "accuracy": [0.8, 0.875, 0.925, 0.92], "averaged_accuracy": [0.715, 0.82, 0.955, 0.93], "seconds": [0.002959561999887228, 0.006102368000028946, 0.004968517000634165, 0.004595555999912904], "grid": [8, 8, 8, 8], "recognised": [0.8333333333333334, 0.875, 0.9479166666666666, 0.9583333333333334], "cpu_seconds": [0.002228804999999223, 0.004911833999999171, 0.007185235999999762, 0.009453533999999486], "updated": 1798912325.4116266}');
INSERT INTO "trial_user_attributes" VALUES(116,10,'test_accuracy','0.9583333333333334');
INSERT INTO "trial_user_attributes" VALUES(117,11,'job','"confirm/2/0"');
INSERT INTO "trial_user_attributes" VALUES(118,11,'schedule','"cosine_restarts:peak=0.08379165804519056,warmup=0.03425172858187426,cycles=4,extra=0,growth=1.3419707300761425,shrink=1,floor=0"');
INSERT INTO "trial_user_attributes" VALUES(119,11,'seed','3593039913');
INSERT INTO "trial_user_attributes" VALUES(120,11,'momentum','0.8997557626507107');
INSERT INTO "trial_user_attributes" VALUES(121,11,'weight_decay','0.001');
INSERT INTO "trial_user_attributes" VALUES(122,11,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(123,11,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(124,11,'engine','"torch"');
INSERT INTO "trial_user_attributes" VALUES(125,11,'started','1798912325.4197888');
INSERT INTO "trial_user_attributes" VALUES(126,11,'ladder','{"grids": [2, 4, 8], "coarse": 0.7476413399421589, "recognised": 0.7129285996907111, "factor": 0.6959647070783307, "stop": null, "at": []}');
INSERT INTO "trial_user_attributes" VALUES(127,11,'history','{"loss": [0.6825644969940186, 0.5400407314300537, 0.3811097741127014, 0.2873351275920868], "accuracy": [0.675, 0.71, 0.855, 0.875], "averaged_accuracy": [0.625, 0.705, 0.76, 0.855], "seconds": [0.0032184700003199396, 0.006235157999981311, 0.006557030999829294, 0.005055898000136949], "grid": [2, 4, 8, 8], "recognised": [0.7604166666666666, 0.8229166666666666, 0.9166666666666666, 0.9375], "cpu_seconds": [0.0028173059999989647, 0.006955032999998778, 0.010949198999998355, 0.01321529799999821], "updated": 1798912325.4588957}');
INSERT INTO "trial_user_attributes" VALUES(128,11,'replay','"cosine_restarts:peak=0.08379165804519056,warmup=0.03425172858187426,cycles=4,extra=0,growth=1.3419707300761425,shrink=1,floor=0,multipliers=1:0.6959647070783307:0.4843668734986266x2"');
INSERT INTO "trial_user_attributes" VALUES(129,11,'test_accuracy','0.84375');
INSERT INTO "trial_user_attributes" VALUES(130,12,'job','"confirm/0/1"');
INSERT INTO "trial_user_attributes" VALUES(131,12,'schedule','"constant:peak=0.08379165804519056,warmup=0.04815485505516363"');
INSERT INTO "trial_user_attributes" VALUES(132,12,'seed','3686462884');
INSERT INTO "trial_user_attributes" VALUES(133,12,'momentum','0.6364950594276451');
INSERT INTO "trial_user_attributes" VALUES(134,12,'weight_decay','0.001');
INSERT INTO "trial_user_attributes" VALUES(135,12,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(136,12,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(137,12,'engine','"torch"');
INSERT INTO "trial_user_attributes" VALUES(138,12,'started','1798912325.4673092');
INSERT INTO "trial_user_attributes" VALUES(139,12,'ladder','{"grids": [8], "coarse": 0.5, "recognised": null, "factor": 1.0, "stop": null, "at": []}');
INSERT INTO "trial_user_attributes" VALUES(140,12,'history','{"loss": [0.6947194337844849, 0.5943084359169006, 0.4654882550239563, 0.3447912335395813], "accuracy": [0.67, 0.795, 0.92, 0.94], "averaged_accuracy": [0.53, 0.755, 0.87, 0.925], "seconds": [0.003170998999848962, 0.004851742000028025, 0.00413692800066201, 0.004260374000295997], "grid": [8, 8, 8, 8], "recognised": [0.7291666666666666, 0.8541666666666666, 0.9583333333333334, 0.9479166666666666], "cpu_seconds": [0.00235893900000006, 0.004442695000000274, 0.006461991000000555, 0.008614410000000294], "updated": 1798912325.5000556}');
INSERT INTO "trial_user_attributes" VALUES(141,12,'test_accuracy','0.9166666666666666');
INSERT INTO "trial_user_attributes" VALUES(142,13,'job','"confirm/1/1"');
INSERT INTO "trial_user_attributes" VALUES(143,13,'schedule','"cosine:peak=0.08379165804519056,warmup=0.14421446474090507,floor=0,end=1"');
INSERT INTO "trial_user_attributes" VALUES(144,13,'seed','3686462884');
INSERT INTO "trial_user_attributes" VALUES(145,13,'momentum','0.8857882239870203');
INSERT INTO "trial_user_attributes" VALUES(146,13,'weight_decay','0.001');
INSERT INTO "trial_user_attributes" VALUES(147,13,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(148,13,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(149,13,'engine','"torch"');
INSERT INTO "trial_user_attributes" VALUES(150,13,'started','1798912325.5080898');
INSERT INTO "trial_user_attributes" VALUES(151,13,'ladder','{"grids": [8], "coarse": 0.5, "recognised": null, "factor": 1.0, "stop": null, "at": []}');
INSERT INTO "trial_user_attributes" VALUES(152,13,'history','{"loss": [0.6964298486709595, 0.5540023446083069, 0.3816119432449341, 0.2983267903327942], "accuracy": [0.705, 0.83, 0.91, 0.92], "averaged_accuracy": [0.535, 0.765, 0.84, 0.91], "seconds": [0.0029797719998896355, 0.004892562999884831, 0.004562928000268585, 0.004397769999741286], "grid": [8, 8, 8, 8], "recognised": [0.7916666666666666, 0.90625, 0.9791666666666666, 0.9791666666666666], "cpu_seconds": [0.0022493250000001908, 0.004554405000000372, 0.006782611000000216, 0.008841472000000294], "updated": 1798912325.5411978}');
INSERT INTO "trial_user_attributes" VALUES(153,13,'test_accuracy','0.8645833333333334');
INSERT INTO "trial_user_attributes" VALUES(154,14,'job','"confirm/2/1"');
INSERT INTO "trial_user_attributes" VALUES(155,14,'schedule','"cosine_restarts:peak=0.08379165804519056,warmup=0.03425172858187426,cycles=4,extra=0,growth=1.3419707300761425,shrink=1,floor=0"');
INSERT INTO "trial_user_attributes" VALUES(156,14,'seed','3686462884');
INSERT INTO "trial_user_attributes" VALUES(157,14,'momentum','0.8997557626507107');
INSERT INTO "trial_user_attributes" VALUES(158,14,'weight_decay','0.001');
INSERT INTO "trial_user_attributes" VALUES(159,14,'worker','0');
INSERT INTO "trial_user_attributes" VALUES(160,14,'device','"cpu"');
INSERT INTO "trial_user_attributes" VALUES(161,14,'engine','"torch"');
INSERT INTO "trial_user_attributes" VALUES(162,14,'started','1798912325.5484843');
INSERT INTO "trial_user_attributes" VALUES(163,14,'ladder','{"grids": [2, 4, 8], "coarse": 0.7476413399421589, "recognised": 0.7129285996907111, "factor": 0.6959647070783307, "stop": null, "at": []}');
INSERT INTO "trial_user_attributes" VALUES(164,14,'history','{"loss": [0.6290209293365479, 0.4832681119441986, 0.38867437839508057, 0.2838590145111084], "accuracy": [0.655, 0.765, 0.86, 0.885], "averaged_accuracy": [0.66, 0.755, 0.82, 0.895], "seconds": [0.003059422000660561, 0.006339233000289823, 0.0055828089998612995, 0.00445152100019186], "grid": [2, 4, 8, 8], "recognised": [0.7291666666666666, 0.875, 0.9270833333333334, 0.9375], "cpu_seconds": [0.0027263610000010097, 0.007077155000000168, 0.01035174100000047, 0.012437730999999452], "updated": 1798912325.5855255}');
INSERT INTO "trial_user_attributes" VALUES(165,14,'replay','"cosine_restarts:peak=0.08379165804519056,warmup=0.03425172858187426,cycles=4,extra=0,growth=1.3419707300761425,shrink=1,floor=0,multipliers=1:0.6959647070783307:0.4843668734986266x2"');
INSERT INTO "trial_user_attributes" VALUES(166,14,'test_accuracy','0.8645833333333334');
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
INSERT INTO "trial_values" VALUES(1,1,0,0.915,'FINITE');
INSERT INTO "trial_values" VALUES(2,2,0,0.91,'FINITE');
INSERT INTO "trial_values" VALUES(3,3,0,0.88,'FINITE');
INSERT INTO "trial_values" VALUES(4,4,0,0.695,'FINITE');
INSERT INTO "trial_values" VALUES(5,5,0,0.6,'FINITE');
INSERT INTO "trial_values" VALUES(6,6,0,0.68,'FINITE');
INSERT INTO "trial_values" VALUES(7,7,0,0.86,'FINITE');
INSERT INTO "trial_values" VALUES(8,8,0,0.415,'FINITE');
INSERT INTO "trial_values" VALUES(9,9,0,0.94,'FINITE');
INSERT INTO "trial_values" VALUES(10,10,0,0.92,'FINITE');
INSERT INTO "trial_values" VALUES(11,11,0,0.875,'FINITE');
INSERT INTO "trial_values" VALUES(12,12,0,0.94,'FINITE');
INSERT INTO "trial_values" VALUES(13,13,0,0.92,'FINITE');
INSERT INTO "trial_values" VALUES(14,14,0,0.885,'FINITE');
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
INSERT INTO "trials" VALUES(1,0,1,'COMPLETE','2027-01-02 17:52:04.062131','2027-01-02 17:52:05.005547');
INSERT INTO "trials" VALUES(2,1,1,'COMPLETE','2027-01-02 17:52:05.011568','2027-01-02 17:52:05.060377');
INSERT INTO "trials" VALUES(3,2,1,'COMPLETE','2027-01-02 17:52:05.064943','2027-01-02 17:52:05.118357');
INSERT INTO "trials" VALUES(4,3,1,'PRUNED','2027-01-02 17:52:05.123168','2027-01-02 17:52:05.150977');
INSERT INTO "trials" VALUES(5,4,1,'COMPLETE','2027-01-02 17:52:05.155903','2027-01-02 17:52:05.201361');
INSERT INTO "trials" VALUES(6,5,1,'PRUNED','2027-01-02 17:52:05.206054','2027-01-02 17:52:05.234073');
INSERT INTO "trials" VALUES(7,6,1,'COMPLETE','2027-01-02 17:52:05.238833','2027-01-02 17:52:05.277721');
INSERT INTO "trials" VALUES(8,7,1,'COMPLETE','2027-01-02 17:52:05.282798','2027-01-02 17:52:05.329356');
INSERT INTO "trials" VALUES(9,0,2,'COMPLETE','2027-01-02 17:52:05.335148','2027-01-02 17:52:05.371916');
INSERT INTO "trials" VALUES(10,1,2,'COMPLETE','2027-01-02 17:52:05.375953','2027-01-02 17:52:05.415654');
INSERT INTO "trials" VALUES(11,2,2,'COMPLETE','2027-01-02 17:52:05.419814','2027-01-02 17:52:05.463336');
INSERT INTO "trials" VALUES(12,3,2,'COMPLETE','2027-01-02 17:52:05.467332','2027-01-02 17:52:05.503922');
INSERT INTO "trials" VALUES(13,4,2,'COMPLETE','2027-01-02 17:52:05.508114','2027-01-02 17:52:05.544455');
INSERT INTO "trials" VALUES(14,5,2,'COMPLETE','2027-01-02 17:52:05.548511','2027-01-02 17:52:05.590617');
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
