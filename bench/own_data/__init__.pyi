from .auditing import audit as audit
from .comparing import compare as compare
from .fitting import fit as fit
from .folds import out_of_fold as out_of_fold
from .methods import default_model as default_model
from .scoring import drift as drift
from .scoring import score as score
from .suspects import draw_suspects as draw_suspects
