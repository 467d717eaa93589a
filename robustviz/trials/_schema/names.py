"""What a column's name implies. The patterns match names as `normalize_name` returns them.

A name is unambiguous when its head, the last word apart from qualifiers, is a metric: `aux_loss` and
`f1_macro` are, but `aux_loss_w`, `f1_negative` and `time_to_accuracy` only mention one.
"""

import re

from robustviz.trials.table import Direction

MAX_NAME_LENGTH = 200  # characters that are matched; bounds the time that the patterns can take
_ANY_WORD, _LAST_WORD, _WHOLE = "(^|_)({})(_|$)", "(^|_)({})$", "^({})$"


def _join(alternatives: str) -> str:
    return "|".join(alternatives.split())


def _compile(alternatives: str, template: str = _ANY_WORD) -> re.Pattern[str]:
    return re.compile(template.format(_join(alternatives)))


# The tuners' own formats. The first two match the name as written.
PARAMETER_PREFIX = re.compile(r"(params?_|(params?|parameters|config|hparams|hyperparameters)[./:])", re.I)
LOGGED_PREFIX = re.compile(r"(train|training|val|valid|validation|eval|test|system|charts|gradients)/", re.I)
PARAMETER_DICT = _compile("(hyper_?|h)?param(eter)?s? config(uration)? settings args kwargs", _LAST_WORD)
OBJECTIVE = _compile(r"values?(_\d+)? objective(_value|_\d+)? mean_test_.*", _WHOLE)
FOLD_DETAIL = _compile(r"(rank|std|split\d+)_.* (.*_)?fold_?\d+(_.*)? std(_?dev)? dispersion", _WHOLE)
AX_BOOKKEEPING = _compile("arm_name generation_(method|node)", _WHOLE)
USER_ATTRIBUTE = re.compile("^user_attrs_")
HALVING_RESOURCES = "n_resources"  # scikit-learn's halving search scores each round on more data

# Whether a run finished.
STATE = _compile("((trial|run|job)_)?(state|status)", _WHOLE)
FAILURE_FLAG = _compile("((is|has|run|trial)_)?(failed|crashed|pruned|oom|error|timed_out)", _WHOLE)
SUCCESS_FLAG = _compile("((is|has|run|trial)_)?(success|succeeded|completed|finished)", _WHOLE)
EXIT_CODE = _compile("(exit|return|error)_?code exit_status", _WHOLE)
FINISHED_STATE = _compile("completed? finished success(ful)? succeeded ok done terminated diverged", _WHOLE)

# What distinguishes rows, apart from the parameters.
REPLICATE = re.compile(
    r"^(?!(n|num|k|cv_n)_)(.*_)?(seed|random_state|fold|rep|repeat|repetition|replicate)"
    r"(_(id|idx|index|no|num|number|value))?$"
)
RUN_INDEX = _compile("(run|trial)(_(number|num|no|index))?", _WHOLE)
DATA_SET = _compile(
    "(.*_)?data_?set data task env environment benchmark problem corpus", "^({})(_(name|id|path|file|dir))?$"
)
EXPERIMENT = _compile("experiment study project", "^({})(_(name|id))?$")
METRIC_KEY = _compile("(metric|measure)(_name)? key variable split phase stage subset set", _WHOLE)
SPLIT_WORD = re.compile(r"(?<![^_])(train(ing)?|val(id(ation)?)?|dev|eval|test)(?![^_])")
PROGRESS = _compile("epoch step iter iteration (training|(trainer_)?global)_(iteration|step)", _WHOLE)

# Columns that are neither parameters nor scores.
IDENTIFIER = _compile("id uuid name path dir logdir uri url hash commit checkpoint file filename", _LAST_WORD)
BOOKKEEPING = _compile(
    r"""unnamed.* index idx no nr number (trial|run|exp|experiment|job|config)(_(number|num|no|index|tag))?
    (.*_)?(id|uuid|pid) name iter iteration (training|global)_(iteration|step) trainer_.*_step
    .*_since_restore epoch step (timesteps|episodes)_total done should_checkpoint host(name)? node_ip user
    notes? comments? remarks? description tags(_.*)? sweep group job_type source_(type|name)
    (system_attrs|wandb)_.* created(_at)? updated(_at)? robustviz_reading trial_error
    (.*_)?(dir|logdir|uri|url|commit)""",
    _WHOLE,
)
OUTCOME = _compile(
    """^metrics ^metric_.+ converged diverged penali[sz]ed failed crashed pruned stopped feasible
    (best|last|final|stop)_(epoch|iter|iteration|step) ^(n|num|total|trainable)_param(eter)?s$ param_count
    (epochs|steps)_(run|trained|completed) ^grad(ient)?_norm$ (gpu|peak)_mem(ory)?
    (model_size|memory)_[kmg]b"""
)
_TIME = (
    "(time|runtime|walltime|duration|elapsed|date|datetime|timestamp|seconds|secs?)"
    "(_(s|ms|sec|secs|seconds|min|minutes|h|hours|start|complete|end|taken|total_s|this_iter_s))?$"
)
_RUN_PHASES = _join(
    """mean std avg total start end fit score train training val test eval inference predict(ion)? run
    wall cpu gpu epoch exec(ution)? elapsed"""
)
RUN_TIME = re.compile(f"^(({_RUN_PHASES})_)*{_TIME}")
_ANY_TIME = re.compile(f"^(?!(max|window|horizon|interval|timeout|segment|chunk|warmup)_)(.*_)?{_TIME}")

# Parameters, although their names suggest otherwise.
MODEL_ID = _compile("(model|arch|backbone|encoder|prompt)_id", _WHOLE)
PARAMETER_IF_BALANCED = _compile("cost epoch step iter iteration (.*_)?(time|duration|seconds)", _WHOLE)
HYPERPARAMETER = _compile(
    """weight coeff?(icient)? scale factor lambda alpha beta gamma threshold tol tolerance margin type fn
    function size clip patience every interval freq steps decay smoothing split (?<!sharpe_)ratio fraction
    shaping bonus min_split_loss (entropy|baseline|kl)_cost""",
    _LAST_WORD,
)

# Metrics.
VALIDATION = _compile("val valid validation dev cv eval oof holdout")
TRAINING = _compile("train training")
TEST = _compile("test")
DISPERSION = _compile("std stdev stddev sd sem var variance ci gap diff drop")
GENERIC_VALUE = _compile("values? target metric", _WHOLE)
FALLBACK_SCORE = _compile("train training cost ^values?$")  # a score only if nothing else could be
_LOWER_WORDS = """loss logloss error err mse rmse rmsle msle mae mape smape nll perplexity ppl wer cer fid
    regret cost latency brier cross_?entropy deviance aic bic crps"""
_HIGHER_WORDS = r"""acc\d? accuracy auc auroc auprc aucpr f_?1 f_score r_?2 precision recall sensitivity
    specificity m_?ap\d* ndcg mrr bleu rouge\w? m?iou dice mcc psnr ssim reward return profit sharpe(_ratio)?
    throughput likelihood spearmanr? pearsonr? qwk (cohens?|weighted)_kappa silhouette ari nmi
    (success|win|hit|pass|survival|completion)_rate"""
_METRIC_WORDS = f"{_LOWER_WORDS} {_HIGHER_WORDS} score objective metric fitness result"
_QUALIFIERS = _join(
    r"""val valid validation dev cv eval oof holdout test train training mean avg average median best final
    last epoch macro micro weighted roc pr top\d* k \d+ score value rate pct percent s ms std"""
)
_LOWER, _HIGHER, _METRIC = map(_compile, (_LOWER_WORDS, _HIGHER_WORDS, _METRIC_WORDS))
_METRIC_HEAD = _compile(_METRIC_WORDS, f"(^|_)({{}})(_({_QUALIFIERS}))*$")
_PREPOSITION = re.compile("_(?:to|per|until|at|of|on|in|by|for|after|vs)_")
_NEGATED = re.compile("(^|_)neg(ative)?_")
_TRANSFORMED = _compile("minus inv inverse ^1 reduction improvement decrease")
_SIGNED = _compile("loss nll aic bic reward return profit sharpe likelihood r_?2 mcc")


def normalize_name(name: str) -> str:
    """Convert a column's name to snake case.

    >>> normalize_name("metrics.valLoss (%)")
    'metrics_val_loss'
    """
    separated = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", name[:MAX_NAME_LENGTH])
    return re.sub(r"[\W_]+", "_", separated.lower()).strip("_")


def is_metric(name: str) -> bool:
    """Return whether a normalised name is unambiguously that of a metric."""
    has_metric_head = _METRIC_HEAD.search(_PREPOSITION.split(name)[0]) or OBJECTIVE.search(name)
    is_excluded = HYPERPARAMETER.search(name) or GENERIC_VALUE.search(name)
    return name.startswith("metrics_") or bool(has_metric_head and not is_excluded)


def may_be_metric(name: str) -> bool:
    """Return whether a normalised name mentions a metric or a time, and is not that of a hyperparameter."""
    is_mentioned = _METRIC.search(name) or GENERIC_VALUE.search(name) or _ANY_TIME.search(name)
    return bool(is_mentioned) and not HYPERPARAMETER.search(name)


def infer_direction(name: str, is_all_negative: bool) -> tuple[Direction | None, bool]:
    """Return the likely direction of the score `name`, and whether the evidence for it is firm.

    >>> [infer_direction(name, False) for name in ("val_loss", "time_to_accuracy", "survival_time")]
    [('min', True), ('min', False), (None, False)]
    """
    normalized = normalize_name(name)
    phrase = _PREPOSITION.split(normalized)[0]
    is_lower, is_higher = bool(_LOWER.search(phrase)), bool(_HIGHER.search(phrase))
    if RUN_TIME.search(phrase) and not (is_lower or is_higher):
        return ("min" if phrase == normalized or _METRIC.search(normalized) else None), phrase == normalized
    if is_lower == is_higher or DISPERSION.search(normalized) or _TRANSFORMED.search(normalized):
        return ("max" if phrase in ("score", "fitness") else None), False
    is_negated = name.startswith("-") or bool(_NEGATED.search(phrase))
    is_signed = bool(_SIGNED.search(phrase))
    # A positive neg_recall is the recall of the negative class, and a positive neg_log_loss is a loss.
    # Without "neg", an error or an accuracy below zero has been negated.
    is_flipped = (
        is_all_negative or (is_higher and is_signed) if is_negated else is_all_negative and not is_signed
    )
    is_firm = is_negated == is_flipped and bool(_METRIC_HEAD.search(phrase))
    return ("min" if is_lower != is_flipped else "max"), is_firm
