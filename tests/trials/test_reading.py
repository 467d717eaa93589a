"""How tables are interpreted: one small table for each kind of case."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest

from robustviz.trials import ChoiceNeeded, candidates, load, read


def read_text(text, **choices):
    return read(io.BytesIO(text.encode()), **choices)


def get_choice(text, **choices):
    with pytest.raises(ChoiceNeeded) as caught:
        read_text(text, **choices)
    assert caught.value.argument in str(caught.value)
    return caught.value


def accept_suggestions(text, **choices):
    """Return the trials under the likely reading, and the arguments that had to be chosen."""
    arguments = []
    while True:
        try:
            return read_text(text, **choices), arguments
        except ChoiceNeeded as choice:
            assert choice.suggestion and choice.argument not in arguments
            arguments.append(choice.argument)
            choices |= choice.suggestion


def get_values(trials, name):
    """Return a parameter's values as reprs, so that a comparison checks their types."""
    return [repr(trials.setting(row)[name]) for row in trials.frame.index]


def get_names(trials):
    return [parameter.name for parameter in trials.parameters]


def get_scales(trials):
    return [parameter.scale for parameter in trials.parameters]


OPTUNA = """,number,value,datetime_start,duration,params_act,params_lr,params_units_1,user_attrs_f1,state
0,0,0.5,2026-01-01 10:00:00,0 days 00:00:02,<class 'Tanh'>,0.001,8,0.1,COMPLETE
1,1,0.1,2026-01-01 10:01:00,0 days 00:00:03,<class 'Tanh'>,0.002,9,0.2,PRUNED
2,2,inf,2026-01-01 10:02:00,0 days 00:00:04,<class 'ReLU'>,0.003,7,0.3,COMPLETE
3,3,9000,2026-01-01 10:03:00,0 days 00:00:05,,0.01,,0.4,TrialState.COMPLETE
4,4,,2026-01-01 10:04:00,0 days 00:00:06,<class 'ReLU'>,0.02,6,,FAIL
5,5,0.3,2026-01-01 10:05:00,0 days 00:00:07,<class 'ReLU'>,0.1,4,0.6,COMPLETE
"""
TWO_DATA_SETS = """Name,model,dataset,seed,test_acc,val_acc
a,gcn,Cora,0,0.8,0.81
b,gcn,Cora,1,0.7,0.82
c,gat,Cora,0,0.6,0.83
d,gcn,PubMed,0,0.5,0.61
e,gat,PubMed,0,0.4,0.62
"""


def test_optuna_needs_a_direction_and_state_comes_before_score():
    choice = get_choice(OPTUNA)
    assert (choice.argument, choice.options) == ("direction", ("min", "max"))
    assert str(pickle.loads(pickle.dumps(choice))) == str(choice)
    trials = read_text(OPTUNA, direction="min")
    assert trials.frame["value"].to_dict() == {2: 0.5, 4: np.inf, 5: 9000, 7: 0.3}
    assert trials.left_out == {"state PRUNED": (3,), "state FAIL": (6,)}
    assert get_scales(trials) == ["categorical", "log", "linear"]
    assert trials.setting(5) == {"params_act": None, "params_lr": 0.01, "params_units_1": None}
    assert type(trials.setting(2)["params_units_1"]) is int
    for text in (
        "4 of 6 rows",
        "counted as the worst: row 4",
        "lower is better",
        "params_lr (log)",
        "PRUNED: row 3",
        "user_attrs_f1",
    ):
        assert text in repr(trials)


def test_each_part_of_the_reading_can_be_changed():
    trials = read_text(
        OPTUNA,
        score="user_attrs_f1",
        direction="min",
        parameters=["lr", "Number"],
        scales={"lr": "linear", "number": "categorical"},
        states=["complete", "PRUNED"],
    )
    assert (trials.score, trials.direction) == ("user_attrs_f1", "min")
    assert (get_names(trials), get_scales(trials)) == (["params_lr", "number"], ["linear", "categorical"])
    assert list(trials.frame.index) == [2, 3, 4, 5, 7]


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"score": "nope"}, "no column 'nope'"),
        ({"score": "params_act"}, "no finite numbers"),
        ({"direction": "up"}, "direction must be"),
        ({"parameters": ["value"]}, "not the score"),
        ({"scales": {"act": "linear"}}, "cannot be linear"),
        ({"parameters": ["number"], "scales": {"number": "log"}}, "cannot be log, since it holds 0"),
        ({"scales": {"lr": "cubic"}}, "linear, log, categorical"),
        ({"scales": {"number": "log"}}, "not among the parameters"),
        ({"scales": "log"}, "scales must map"),
        ({"parameters": 3}, "parameters: there is no column 3"),
        ({"states": 3}, "No row has the state 3"),
        ({"states": ["WAITING"]}, "No row has the state WAITING"),
        ({"states": ["FAIL"]}, "no usable rows"),
        ({"where": {"lr": 5}}, "No row has params_lr = 5"),
    ],
)
def test_a_bad_choice_is_named(choices, message):
    with pytest.raises(ValueError, match=message):
        read_text(OPTUNA, **{"direction": "min"} | choices)


@pytest.mark.parametrize(
    ("header", "first", "second", "expected"),
    [
        pytest.param(
            "mean_loss,time_this_iter_s,done,training_iteration,trial_id,pid,config/lr,config/net/width,logdir",
            "0.4,1.5,True,5,a_0,11,0.1,8,/a",
            "0.3,1.7,False,5,a_1,12,0.2,16,/b",
            ("mean_loss", "min", ["config/lr", "config/net/width"]),
            id="Ray Tune",
        ),
        pytest.param(
            "run_id,experiment_id,status,start_time,metrics.rmse,params.alpha,params.loss,tags.mlflow.user",
            "f3,1,FINISHED,2026-01-01,0.7,0.5,huber,x",
            "e4,1,FINISHED,2026-01-02,0.8,0.1,squared,y",
            ("metrics.rmse", "min", ["params.alpha", "params.loss"]),
            id="MLflow API",
        ),
        pytest.param(
            "Start Time,Duration,Run ID,Name,Source Type,Source Name,User,Status,alpha,l1_ratio,r2",
            "2026-01-01 10:00:00,3.1s,f3,owl,LOCAL,a.py,x,FINISHED,0.5,0.2,0.1",
            "2026-01-01 11:00:00,2.0s,e4,cat,JOB,b.py,y,FINISHED,0.1,0.7,0.2",
            ("r2", "max", ["alpha", "l1_ratio"]),
            id="MLflow web",
        ),
        pytest.param(
            "Name,State,Notes,Created,Runtime,_step,precision,loss_weight,train/grad_norm,train/loss,val/loss",
            "owl-1,finished,-,2026-01-01T10:00:00Z,31,10,16,0.5,1.2,0.1,0.3",
            "cat-2,finished,hm,2026-01-01T11:00:00Z,35,12,32,0.7,1.4,0.2,0.4",
            ("val/loss", "min", ["precision", "loss_weight"]),
            id="W&B",
        ),
        pytest.param(
            "loss,max_iter,rank,noise_std,test_size,param_count,converged,fitTime,Val Accuracy (%)",
            "hinge,10,4,0.1,0.2,900,True,3,91",
            "log,20,8,0.2,0.3,800,False,4,92",
            ("Val Accuracy (%)", "max", ["loss", "max_iter", "rank", "noise_std", "test_size"]),
            id="home-made",
        ),
    ],
)
def test_exports(header, first, second, expected):
    trials = read_text("\n".join([header, first, second]))
    assert (trials.score, trials.direction, get_names(trials)) == expected


@pytest.mark.parametrize(
    ("score", "sign", "direction"),
    [
        ("valLoss", "", "min"),
        ("loss", "-", "min"),
        ("F1", "", "max"),
        ("f1_macro", "", "max"),
        ("sharpe_ratio", "", "max"),
        ("recall_at_10", "", "max"),
        ("mean_reward", "-", "max"),
        ("neg_log_loss", "-", "max"),
        ("neg_accuracy", "-", "min"),
        ("negative_log_likelihood", "", "min"),
    ],
)
def test_an_unambiguous_name_gives_the_score_and_its_direction(score, sign, direction):
    trials = read_text(f"x,{score}\n1,{sign}0.5\n2,{sign}0.7")
    assert (trials.score, trials.direction) == (score, direction)


@pytest.mark.parametrize(
    ("score", "sign", "likely"),
    [
        ("f1_negative", "", "max"),
        ("recall_neg", "", "max"),
        ("neg_class_f1", "", "max"),
        ("time_to_accuracy", "", "min"),
        ("time_to_failure", "", None),
        ("survival_time", "", None),
        ("steps_to_reward", "", None),
        ("score", "", "max"),
        ("objective", "", None),
        ("mse", "-", "max"),
        ("accuracy", "-", "min"),
        ("1-auc", "", None),
        ("accuracy_loss", "", None),
    ],
)
def test_an_ambiguous_name_needs_a_direction(score, sign, likely):
    choice = get_choice(f"x,{score}\n1,{sign}0.5\n2,{sign}0.7", score=score)
    assert (choice.argument, choice.suggestion.get("direction")) == ("direction", likely)


@pytest.mark.parametrize(("sign", "likely"), [(1, "min"), (-1, "max"), (0, None)])
def test_the_trend_of_an_exported_study_suggests_its_direction(sign, likely):
    scores = np.arange(40) % 2 + sign * np.linspace(5, 0, 40)
    frame = pd.DataFrame({"number": range(40), "value": scores, "params_x": np.linspace(0, 1, 40)})
    assert get_choice(frame.to_csv()).suggestion.get("direction") == likely


def test_a_recorded_direction_is_used():
    assert read_text("x,value,direction\n1,5,maximize\n2,6,maximize").direction == "max"


def test_several_objectives_or_none_need_a_choice():
    assert get_choice("values_0,values_1,params_x\n1,2,3\n4,5,6").options == ("values_0", "values_1")
    assert get_choice("x,auc,latency\n1,2,3\n4,5,6").options == ("auc", "latency")
    assert get_choice("x,y\n1,2\n4,5").options == ("x", "y")


def test_unfamiliar_states_need_a_choice():
    text = "x,loss,status\n1,2,good\n2,3,bad\n3,4,good"
    assert get_choice(text).options == ("GOOD", "BAD")
    assert list(read_text(text, states=["good"]).frame.index) == [2, 4]


def test_data_sets_are_not_pooled_silently_and_seeds_are_repeats():
    choice = get_choice(TWO_DATA_SETS)
    assert (choice.argument, choice.column, choice.options) == ("where", "dataset", ("Cora", "PubMed"))
    cora = read_text(TWO_DATA_SETS, where={"dataset": "Cora"})
    assert (cora.score, get_names(cora), cora.replicates) == ("val_acc", ["model"], ("seed",))
    assert (cora.group, cora.left_out) == ({"dataset": "Cora"}, {"another dataset": (5, 6)})
    pooled = read_text(TWO_DATA_SETS, pool=True)
    assert len(pooled.frame) == 5
    assert "pooled" in pooled.describe()


def test_a_file_is_loaded_once_and_its_options_listed_before_any_choice(tmp_path):
    path = tmp_path / "runs.csv"
    path.write_text(TWO_DATA_SETS)
    cells = load(path)
    options = candidates(cells)
    assert options.scores[:2] == ("test_acc", "val_acc")
    assert (options.parameters[0], options.groups) == ("model", {"dataset": ("Cora", "PubMed")})
    assert read(cells, pool=True).source == "runs.csv"
    assert list(read(cells, where={"dataset": "PubMed"}, source="other").frame.index) == [5, 6]
    assert cells.equals(load(path))


def test_the_shape_of_a_grid_tells_settings_from_outcomes():
    grid = pd.MultiIndex.from_product([[1, 10], [5, 20], [0.1, 0.3], [1, 2]]).to_frame(index=False)
    grid.columns = ["cost", "epoch", "gamma", "run"]
    noise = np.random.default_rng(0).random((2, 16))
    trials = read(grid.assign(line=range(16), kappa2=noise[0], error=noise[1]), score="error")
    assert (get_names(trials), trials.replicates) == (["cost", "epoch", "gamma"], ("run",))


def test_a_sweep_of_one_whole_number_is_not_a_row_counter():
    assert get_names(read(pd.DataFrame({"k": range(1, 31), "error": np.linspace(1, 2, 30)}))) == ["k"]


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        ([32, 64, 128], "log"),
        ([1, 2, 3, 4], "linear"),
        ([-1, 10, 1000], "linear"),
        ([0, 1e-5, 1e-4, 1e-3], "categorical"),
        (["scale", 0.1, 1], "categorical"),
        (["64,32", "256,128", "64"], "categorical"),
        (["64_32", "32_16"], "categorical"),
        ([[8], [8, 4]], "categorical"),
        ([True, False], "categorical"),
    ],
)
def test_scales(values, scale):
    trials = read(pd.DataFrame({"x": values, "loss": 0.5}))
    assert get_scales(trials) == [scale]
    assert [str(trials.setting(row)["x"]) for row in trials.frame.index][-1] == str(values[-1])


def test_the_scale_follows_the_spread_and_not_the_range():
    for seed in range(20):
        uniform = np.random.default_rng(seed).random(60)
        frame = pd.DataFrame({"wide": 1 + 9999 * uniform, "narrow": 30**uniform, "loss": uniform})
        assert get_scales(read(frame)) == ["linear", "log"]


def test_rows_with_broken_dicts_are_listed_in_order():
    frame = pd.DataFrame(
        {f"{name}_params": [f"{{'{name}': {row}}}" for row in range(12)] for name in "abcdefgh"}
    )
    for column in range(8):
        frame.iloc[8 - column, column] = "{broken"
    assert read(frame.assign(loss=0.5)).left_out == {"a dict that cannot be read": tuple(range(1, 9))}


def test_parameters_in_dict_cells(tmp_path):
    marker = tmp_path / "ran"
    dicts = [
        "{'lr': np.float64(0.1), 'loss': 'huber', 'net': {'width': None}, 'verbose': 1}",
        '{"lr": 0.2, "loss": "l2", "net": {"width": 8}, "verbose": 1}',
        f"{{'lr': 0.3, 'loss': open({str(marker)!r}, 'w'), 'verbose': 1}}",
        "{'lr': " + "[" * 5000 + "]" * 5000 + "}",
        "{'lr': " + "-" * 15000 + "1}",
        "{'lr': 0.",
    ]
    trials = read(pd.DataFrame({"loss": np.arange(6.0), "params": dicts, "trees": range(10, 16)}))
    assert trials.setting(0) == {"lr": 0.1, "params.loss": "huber", "net.width": None}
    assert trials.setting(1) == {"lr": 0.2, "params.loss": "l2", "net.width": 8}
    assert trials.left_out == {"a dict that cannot be read": (3, 4, 5)}
    assert not marker.exists()


def test_a_summary_line_is_not_a_trial_but_mean_pooling_is():
    assert list(read_text("x,y,loss\n1,2,3\n2,3,4\n3,5,4\nAverage,,3.5").frame.index) == [2, 3, 4]
    assert len(read_text("pooling,loss\nmax,3\nsum,4\nmean,2").frame) == 3


def test_a_frame_with_its_parameters_in_the_index():
    frame = pd.DataFrame({"a": [1, 2], "b": [0.5, 1.234], "loss": [1, 2]}).set_index(["a", "b"])
    assert read(frame).setting(1) == {"a": 2, "b": 1.234}


@pytest.mark.parametrize(
    "footer",
    [
        "Mean,0.2,4,0.01\nStd,0.1,2,0.001",
        "Avg,,,0.01\nStd. Dev.,,,0.001\nCount,,,3",
        "Mean ± std,,,0.01 ± 0.001",
        ",,,0.01",
    ],
)
def test_no_kind_of_footer_can_win(footer):
    trials = read_text(f"name,lr,depth,loss\na,0.1,2,0.5\nb,0.2,4,0.4\nc,0.3,6,0.6\n{footer}")
    assert list(trials.frame["loss"]) == [0.5, 0.4, 0.6]


def test_a_footer_does_not_change_the_type_of_its_column():
    trials = read_text("rate,depth,loss\n0.5,2,0.5\n1,4,0.4\n0.2,7,0.6\nMean,4.33,0.5")
    assert repr(trials.setting(3)) == "{'rate': 1.0, 'depth': 4}"


def test_a_state_can_be_kept_although_where_leaves_out_all_its_rows():
    text = "x,loss,task,state\n1,2,a,COMPLETE\n2,3,a,COMPLETE\n3,1,b,PRUNED"
    assert len(read_text(text, where={"task": "a"}, states=["COMPLETE", "PRUNED"]).frame) == 2


def test_a_last_setting_of_none_throughout_is_a_trial():
    assert len(read_text("depth,leaves,loss\n2,8,0.5\n2,,0.4\n,8,0.6\n,,0.3").frame) == 4


@pytest.mark.parametrize(
    ("flag", "success_cell", "failure_cell"),
    [
        ("failed", "False", "TRUE"),
        ("success", "1", "0"),
        ("return_code", "0", "137"),
        ("error", "0", "1"),
        ("error", "", "CUDA out of memory"),
    ],
)
def test_rows_flagged_as_failed_are_left_out_unless_asked_for(flag, success_cell, failure_cell):
    text = f"lr,loss,{flag}\n0.1,0.5,{success_cell}\n0.2,0,{failure_cell}\n0.3,0.4,{success_cell}"
    trials = read_text(text)
    assert (trials.score, get_names(trials), trials.left_out) == ("loss", ["lr"], {"state FAILED": (3,)})
    assert len(read_text(text, states=["complete", "failed"]).frame) == 3


def test_a_flag_overrules_a_state_and_can_itself_be_the_score():
    assert (
        len(read_text("x,loss,state,oom\n1,2,done,no\n2,0,done,yes\n3,1,done,no\n4,1,running,no").frame) == 2
    )
    assert list(read_text("x,success\n1,0\n2,1", score="success", direction="max").frame["success"]) == [0, 1]


def test_epochs_of_one_run_are_not_repeats():
    lengths = {(0.1, 0): 3, (0.1, 1): 5, (0.2, 0): 2, (0.3, 0): 4}
    log = pd.DataFrame(
        [(*run, epoch, 1 / epoch) for run, last in lengths.items() for epoch in range(1, last + 1)],
        columns=["lr", "seed", "epoch", "loss"],
    )
    for rows in (log, log.sort_values("loss")):
        trials = read(rows)
        assert list(trials.frame.sort_index()["loss"]) == [1 / last for last in lengths.values()]
        assert "not the last epoch of its run" in trials.left_out
    assert list(read(log, where={"epoch": 2}).frame["loss"]) == [0.5] * 4


@pytest.mark.parametrize(
    "counter", [[0, 1, 2, 3, 4, 5], [7, 9, 12, 9, 15, 11]], ids=["trials", "early stops"]
)
def test_true_repeats_are_kept_beside_a_counter(counter):
    assert len(read(pd.DataFrame({"lr": [1, 1, 2, 2, 3, 3], "step": counter, "loss": 0.5})).frame) == 6


def test_different_measures_are_not_pooled_silently():
    long = "lr,metric,value\n0.1,loss,2\n0.1,accuracy,0.5\n0.2,loss,1\n0.2,accuracy,0.7"
    assert get_choice(long, direction="min").options == ("loss", "accuracy")
    assert get_choice("lr,split,loss\n0.1,train,2\n0.1,val,3\n0.2,train,1\n0.2,val,4").column == "split"
    halving = "iter,n_resources,param_C,mean_test_score\n0,20,1,0.5\n0,20,2,0.6\n1,60,2,0.7"
    assert get_choice(halving).column == "n_resources"
    assert get_names(read_text("metric,accuracy\ncosine,0.5\neuclidean,0.6")) == ["metric"]


@pytest.mark.parametrize("fallback", ["train_loss", "cost"])
def test_a_fallback_name_does_not_win_over_an_unfamiliar_score(fallback):
    assert get_choice(f"x,{fallback},kappa2\n1,2,3\n4,5,6").options == (fallback, "kappa2")
    assert read_text(f"x,{fallback}\n1,2\n4,5").score == fallback


def test_names_that_mislead():
    settings = ["min_split_loss", "reward_shaping", "entropy_cost", "window_seconds", "max_grad_norm"]
    others = ["fold1", "fold_2", "std", "gpu_mem_mb", "epochs_run", "grad_norm", "trainer/global_step"]
    frame = pd.DataFrame(np.random.default_rng(0).random((12, 13)), columns=[*settings, *others, "qwk"])
    trials = read(
        frame.assign(model_id=["bert", "gpt"] * 6, seed_value=[0, 1, 2] * 4, Remarks=["ok", ""] * 6)
    )
    assert (trials.score, get_names(trials), trials.replicates) == (
        "qwk",
        [*settings, "model_id"],
        ("seed_value",),
    )


def test_an_adaptive_sampler_does_not_change_the_scale():
    correct_count = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        early, late = rng.random((2, 10)), rng.random((2, 90))
        study = {
            "number": range(100),
            "value": rng.random(100),
            "params_dropout": np.r_[early[0], late[0] ** 6] / 2,  # converges to 0
            "params_lr": np.r_[1e-4 ** early[1], late[1]],  # converges to the top decade
        }
        correct_count += get_scales(read(pd.DataFrame(study).sort_values("value"), direction="min")) == [
            "linear",
            "log",
        ]
    assert correct_count >= 38


@pytest.mark.parametrize("first_dict", ["{'C': 1}", "", "damaged"])
@pytest.mark.parametrize("name", ["param_C", "PARAM_C"])
def test_a_dict_that_repeats_the_param_columns_adds_no_parameter(name, first_dict):
    rows = [f"1,{first_dict},0.5"] + [f"{c},{{'C': {c}}},0.{c}" for c in range(2, 6)]
    trials = read_text("\n".join([f"{name},params,mean_test_score", *rows]))
    assert (get_names(trials), len(trials.frame)) == ([name], 5)


def create_random_search(*names, row_count=12):
    return pd.DataFrame(np.random.default_rng(0).random((row_count, len(names))), columns=names)


GRID = pd.DataFrame({"rate": [0.1, 0.1, 0.2, 0.2, 0.4, 0.4], "width": [8, 32] * 3})
LOSSES = [0.6, 0.4, 0.3, 0.35, 0.5, 0.55]


@pytest.mark.parametrize(
    ("frame", "score", "parameters", "arguments"),
    [
        pytest.param(
            GRID.rename(columns={"width": "kd_loss_mix"}).assign(loss=LOSSES),
            "loss",
            "rate kd_loss_mix",
            "",
            id="a crossed column that mentions a metric",
        ),
        pytest.param(
            create_random_search("kd_loss_mix", "rate", "loss"),
            "loss",
            "kd_loss_mix rate",
            "parameters",
            id="a sampled column that mentions a metric",
        ),
        pytest.param(
            create_random_search("anneal_time", "rate", "loss"),
            "loss",
            "anneal_time rate",
            "parameters",
            id="a sampled time",
        ),
        pytest.param(create_random_search("rate", "loss", "val_loss"), "val_loss", "rate", "", id="Keras"),
        pytest.param(
            create_random_search("rate", "train_hm", "test_hm", "val_auc"),
            "val_auc",
            "rate",
            "",
            id="an unfamiliar metric on two splits",
        ),
        pytest.param(
            create_random_search("rate", "loss", "f1_negative"),
            "loss",
            "rate",
            "",
            id="an ambiguous name after the score",
        ),
        pytest.param(
            create_random_search("rate", "loss", "thickness"),
            "loss",
            "rate",
            "parameters",
            id="an unfamiliar name after the score",
        ),
        pytest.param(
            create_random_search("rate", "loss", "weight_decay"),
            "loss",
            "rate weight_decay",
            "",
            id="a hyperparameter after the score",
        ),
        pytest.param(
            create_random_search("dropout", "eta", "gain", "loss", "wd"),
            "loss",
            "dropout eta gain wd",
            "",
            id="alphabetical columns",
        ),
        pytest.param(
            create_random_search("rate", "value", "loss"),
            "loss",
            "rate",
            "score parameters",
            id="a value that is no tuner's",
        ),
        pytest.param(
            create_random_search("rate", "train_loss").assign(val_loss=np.nan),
            "train_loss",
            "rate",
            "score",
            id="an empty validation score",
        ),
        pytest.param(
            GRID.assign(order=[4, 1, 6, 2, 5, 3], loss=LOSSES)[::-1].assign(width=8),
            "loss",
            "rate",
            "parameters",
            id="a run order",
        ),
        pytest.param(
            GRID.assign(depth=[1, 2, 2, 1, 1, 2], nodes=[31, 57, 44, 90, 12, 70], loss=LOSSES),
            "loss",
            "rate width depth",
            "parameters",
            id="an outcome on half a grid",
        ),
        pytest.param(
            GRID[["rate"]].assign(name=list("ababaa"), loss=LOSSES),
            "loss",
            "rate name",
            "parameters",
            id="a name that separates settings",
        ),
        pytest.param(
            GRID.rename(columns={"width": "aux_loss"}).assign(val_auc=LOSSES)[
                ["rate", "aux_loss", "val_auc"]
            ],
            "val_auc",
            "rate aux_loss",
            "score parameters",
            id="a metric's name on a factor",
        ),
        pytest.param(
            GRID.rename(columns={"rate": "param_C"}).assign(mean_test_score=LOSSES),
            "mean_test_score",
            "param_C width",
            "parameters",
            id="a factor added to an export",
        ),
        pytest.param(
            create_random_search("eta", row_count=6).join(GRID).assign(loss=LOSSES),
            "loss",
            "eta rate width",
            "parameters",
            id="a draw before a complete grid",
        ),
        pytest.param(
            GRID.rename(columns={"width": "seed"}).assign(loss=LOSSES), "loss", "rate", "", id="seeds"
        ),
        pytest.param(
            GRID.assign(
                trial_index=range(6), arm_name=list("abcdef"), generation_node=list("sssmmm"), loss=LOSSES
            ),
            "loss",
            "rate width",
            "",
            id="Ax",
        ),
    ],
)
def test_firm_evidence_is_used_and_anything_weaker_is_a_choice(frame, score, parameters, arguments):
    trials, chosen = accept_suggestions(frame.to_csv(index=False))
    assert (trials.score, get_names(trials), chosen) == (score, parameters.split(), arguments.split())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("number,value,params_x,state\n0,,1,FAIL\n1,,2,FAIL", "value is empty: all 2 trials have state FAIL"),
        ("x,loss,state\n1,2,PRUNED\n2,3,RUNNING\n3,1,PRUNED", r"PRUNED \(2\), RUNNING \(1\)"),
        ("x,val_loss\n1,\n2,", "val_loss is empty"),
        ("Option,Value\nwidth,64\nrate,0.1\ndepth,3", "not a table of trials"),
    ],
)
def test_a_table_without_usable_trials_says_why(text, message):
    with pytest.raises(ValueError, match=message):
        read_text(text)


def test_diverged_runs_stay_and_unfinished_runs_do_not():
    cells = ["0.5", "nan", "inf", "-inf", "diverged", "running", "n/a", "0.4", "0.3"]
    trials = read_text("x,loss\n" + "\n".join(f"{x},{cell}" for x, cell in enumerate(cells)))
    np.testing.assert_array_equal(trials.frame["loss"], [0.5, np.nan, np.inf, -np.inf, np.nan, 0.4, 0.3])
    assert trials.left_out == {"no score": (7, 8)}


def test_a_blank_score_is_diverged_only_if_the_run_is_known_to_have_finished():
    text = "x,loss\n1,0.5\n2,\n3,0.4"
    assert get_choice(text).suggestion == {"blank_scores": "diverged"}
    assert list(read_text(text, blank_scores="diverged").frame.index) == [2, 3, 4]
    assert read_text(text, blank_scores="skip").left_out == {"no score": (3,)}
    assert list(read_text("x,loss,state\n1,0.5,Done.\n2,,done\n3,,running").frame.index) == [2, 3]
    assert len(read(pd.read_csv(io.StringIO(text))).frame) == 3


def test_optunas_failed_trials_can_be_counted_as_diverged():
    assert "add it to states" in read_text(OPTUNA, direction="min").describe()
    assert np.isnan(read_text(OPTUNA, direction="min", states=["COMPLETE", "FAIL"]).frame["value"][6])


def test_a_log_ends_in_divergence_or_at_its_last_evaluation():
    log = "lr,epoch,loss\n1,1,0.9\n1,2,{}\n1,3,0.5\n1,4,{}\n2,1,0.8\n2,2,nan"
    np.testing.assert_array_equal(read_text(log.format(0.7, 0.4)).frame["loss"], [0.4, np.nan])
    np.testing.assert_array_equal(read_text(log.format("", "")).frame["loss"], [0.5, np.nan])


def test_a_number_among_percentages_needs_its_unit():
    text = "x,accuracy\n1,91.5%\n2,80\n3,85%"
    assert list(accept_suggestions(text)[0].frame["accuracy"]) == [0.915, 0.8, 0.85]
    assert read_text(text, bare_numbers="fraction").frame["accuracy"].max() == 80
    assert get_choice("x,error\n1,0.9%\n2,0.8\n3,1.2%").suggestion == {"bare_numbers": "percent"}


def test_categories_that_differ_only_in_case_need_a_choice():
    text = "rule,loss\nAdam,1\nadam,2\nadam,3\nsgd,4"
    assert list(accept_suggestions(text)[0].frame["rule"]) == ["adam", "adam", "adam", "sgd"]
    assert read_text(text, case="match").frame["rule"].nunique() == 3


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("0.1 1.0 sqrt 1", [0.1, 1.0, "sqrt", 1]),
        ("1.0 2.0", [1.0, 2.0]),
        ("1 2", [1, 2]),
        ("0.5 1", [0.5, 1.0]),  # saved by a spreadsheet
        ("0.5 1.0 3", [0.5, 1.0, 3]),
        ("3.0 5.0 NaN", [3, 5, None]),  # saved by pandas
        ("1.0 NaN", [1.0, None]),
        ("9007199254740993 2", [9007199254740993, 2]),
        ("'-0.5 0.25", [-0.5, 0.25]),  # saved by MLflow's web page
        ("(0.5) 0.25- ０．７５", [-0.5, -0.25, 0.75]),
        ("TRUE false None", [True, False, None]),
        ("none l2 007 1.1 1.10", ["none", "l2", "007", 1.1, "1.10"]),
        ("[8,4] (8,) {0:2} [ReLU()]", [[8, 4], (8,), {0: 2}, "[ReLU()]"]),
    ],
)
def test_a_value_in_a_file_keeps_its_type(cells, expected):
    text = pd.DataFrame({"x": cells.split(), "loss": 0.5}).to_csv(index=False)
    assert get_values(read_text(text), "x") == list(map(repr, expected))


@pytest.mark.parametrize(
    "values", [["sqrt", 0.5, 1, 1.0], [0.5, 1, 1.0], [{0: 2, 1: 1}, None], [len, True, 1]]
)
def test_a_value_in_a_frame_is_returned_unchanged(values):
    trials = read(pd.DataFrame({"x": pd.Series(values, dtype=object), "loss": 0.5}))
    assert get_values(trials, "x") == list(map(repr, values))
    assert trials.frame["x"].is_unique


def test_an_integer_beside_the_equal_float_needs_a_scale():
    trials, arguments = accept_suggestions("param_x,mean_test_score\n0.5,0.1\n1,0.2\n1.0,0.3")
    assert (arguments, list(trials.frame["param_x"])) == (["scales"], ["0.5", "1", "1.0"])


def test_kwargs_restore_nested_dicts_and_are_copies():
    dicts = [{"net": {"width": 8}, "weights": {0: 2}, "rule": None}, {"net": {"width": 4}, "weights": {0: 2}}]
    trials = read(pd.DataFrame({"params": dicts, "loss": [1, 2]}))
    trials.get_kwargs(0)["weights"].clear()
    assert [trials.get_kwargs(row) for row in (0, 1)] == dicts


def test_control_characters_are_escaped_in_every_message():
    header = "x\x1b[2J,score\x07"
    assert str(get_choice(f"{header}\n1,2\n3,4")).isprintable()
    assert read_text(f"{header}\n1,2\n3,4", direction="min").describe().replace("\n", "").isprintable()
    with pytest.raises(ValueError, match=r"x\\x1b"):
        read_text(f"{header}\n1,2\n3,4", score="absent")
