from . import knn as knn
from . import trials as trials
from . import zeroth as zeroth
from .exercises import check as check
from .lessons import LESSONS as LESSONS
from .ui.explorer import explore as explore
from .ui.lecture import dashboard as dashboard
from .ui.question import predict as predict
