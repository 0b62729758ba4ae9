"""The small words of the languages whose grammar is known. Others are read without them."""

import re
from dataclasses import dataclass


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


@dataclass(frozen=True, slots=True, eq=False)
class Language:
    code: str
    #: Words that state no fact, in lower case.
    filler: frozenset[str]
    yes: frozenset[str]
    no: frozenset[str]
    negations: frozenset[str]
    #: Each month's spellings, joined by a slash.
    months: str
    #: The spellings of 2, 3 and so on, for a language whose numbers text2num cannot read.
    numbers: str = ""
    #: Every noun has a capital, so a capital is no sign of a name.
    capitalises_nouns: bool = False


ENGLISH = Language(
    "en",
    word_set("""
    a an the this that these those there here it its itself he him his she her hers they them their
    i me my we us our you your who whom whose what which when where why how whether
    am is are was were be been being do does did done have has had having
    can cannot could may might must shall should will would
    of in on at to for from by with as into onto than about around over under between among during
    through within upon per via since until while throughout across along up out off after before
    and or but so if then because also too both either however although though therefore thus yet
    not no non nor never neither yes any some all each every such other another same own more most
    much many very quite rather just only even still now well often sometimes always ever like etc
    approximately roughly nearly almost generally typically usually commonly actually really mainly
    primarily mostly currently originally officially widely specifically probably likely perhaps
    maybe possibly certainly definitely indeed exactly simply especially particularly respectively
    answer answers question correct sure course think believe know known called named name referred
    refers considered regarded according based located situated found lies include includes
    including said say says tell note become became get gets got make makes made use uses used
    appear appears seem seems look looks mean means stands total kind type sort example various
    several additionally furthermore moreover finally lastly overall alternatively meanwhile
    phrase unfortunately sorry please ok okay one once none
    """),
    word_set("yes yeah yep indeed correct true absolutely certainly definitely sure"),
    word_set("no nope false incorrect never"),
    word_set("not no never neither nor cannot none non"),
    "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug "
    "september/sept/sep october/oct november/nov december/dec",
)
LANGUAGES = (
    ENGLISH,
    Language(
        "fr",
        word_set("""
        le la les l un une des du de d au aux ce c cet cette ces il elle ils elles on se s y en qui
        que qu quel quelle quels quelles quoi quand où combien comment pourquoi est sont était a ont
        été fut et ou mais dans sur par pour avec à son sa ses ne n pas environ agit réponse oui non
        """),
        word_set("oui"),
        word_set("non"),
        word_set("pas jamais non"),
        "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    ),
    Language(
        "es",
        word_set("""
        el la los las un una unos unas de del al a en por para con y o pero que qué quién cuál
        cuándo dónde cuántos cuántas cómo es son era fue fueron está están ha han hay se su sus lo
        este esta tiene aproximadamente respuesta sí no
        """),
        word_set("sí si"),
        word_set("no"),
        word_set("no nunca"),
        "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    ),
    Language(
        "de",
        word_set("""
        der die das den dem des ein eine einer einem einen er sie es ist sind war waren wurde wurden
        wird hat haben hatte und oder aber von vom zu zum zur in im an am auf aus bei mit für als
        sich wer was wann wo wie welche welcher welches welchem viele etwa ungefähr heißt lautet
        antwort nicht ja nein
        """),
        word_set("ja"),
        word_set("nein"),
        word_set("nicht kein keine nie"),
        "januar februar märz april mai juni juli august september oktober november dezember",
        capitalises_nouns=True,
    ),
    Language(
        "it",
        word_set("""
        il lo la i gli le l un una uno di del della dell dei delle da dal a al alla in nel nella su
        per con e o ma che chi quale qual quando dove quanti quante come è sono era fu ha hanno
        stato stata si circa risposta non sì no
        """),
        word_set("sì si"),
        word_set("no"),
        word_set("non mai"),
        "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre "
        "dicembre",
    ),
    Language(
        "pt",
        word_set("""
        o a os as um uma de do da dos das em no na nos nas por pelo pela para com e ou mas que quem
        qual quando onde quantos quantas como é são era foi está tem se seu sua cerca resposta não
        sim
        """),
        word_set("sim"),
        word_set("não"),
        word_set("não nunca"),
        "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    ),
    Language(
        "nl",
        word_set("""
        de het een van in op aan te voor door met en of maar dat die dit er hij zij ze is zijn was
        werd heeft wie wat welke wanneer waar hoe hoeveel ongeveer antwoord niet ja nee
        """),
        word_set("ja"),
        word_set("nee"),
        word_set("niet geen nooit"),
        "januari februari maart april mei juni juli augustus september oktober november december",
    ),
    Language(
        "ru",
        word_set("""
        в во на с со к у о об по из за от до для и или но а что кто какой какая какое каком когда
        где сколько как это он она оно они был была было были является около ответ году не да нет
        """),
        word_set("да"),
        word_set("нет"),
        word_set("не нет никогда"),
        "января/январе/январь февраля/феврале/февраль марта/марте/март апреля/апреле/апрель "
        "мая/мае/май июня/июне/июнь июля/июле/июль августа/августе/август "
        "сентября/сентябре/сентябрь октября/октябре/октябрь ноября/ноябре/ноябрь "
        "декабря/декабре/декабрь",
        "два/две/двух три/трёх четыре/четырёх пять/пяти шесть/шести семь восемь девять десять",
    ),
    Language(
        "cs",
        word_set("""
        v ve na do z ze s se si k ke o od po pro při před za u mezi během podle pod nad a i ale nebo
        že jako když také tedy však je jsou byl byla bylo byli byly být by má měl měla mají ten ta
        to tento tato toto této tohoto tomto jeho její jejich svůj své svou svého který která které
        kterého kterém kterou kteří jaký jaká jaké jakém jakého jakou kdo koho co kdy kde kolik jak
        proč rok roce roku dne den jméno jmenuje jmenoval jmenovala název asi přibližně konkrétně
        odpověď ano ne není nebyl nebyla lze nelze mohu může můžete jde jedná přesně přesný známý
        známá kterým kterých jakým jakých kam odkud čí letech pouze již ještě ani než aby
        """),
        word_set("ano"),
        word_set("ne"),
        word_set("ne není nejsou nebyl nebyla nebylo nelze nikdy nemá"),
        "leden/ledna/lednu únor/února/únoru březen/března/březnu duben/dubna/dubnu "
        "květen/května/květnu červen/června/červnu červenec/července/červenci srpen/srpna/srpnu "
        "září říjen/října/říjnu listopad/listopadu prosinec/prosince/prosinci",
        "dva/dvě/dvou tři/tří čtyři/čtyř pět/pěti šest/šesti sedm/sedmi osm/osmi devět/devíti "
        "deset/deseti",
    ),
    Language(
        "pl",
        word_set("""
        w we na do z ze się o od po dla przez przy i a ale lub oraz że jako jest są był była było
        ma ten ta to tego jego jej ich który która które którym jaki jaka jakie kto co kiedy gdzie
        ile jak czy rok roku około odpowiedź tak nie
        """),
        word_set("tak"),
        word_set("nie"),
        word_set("nie nigdy"),
        "styczeń/stycznia/styczniu luty/lutego/lutym marzec/marca/marcu kwiecień/kwietnia/kwietniu "
        "maj/maja/maju czerwiec/czerwca/czerwcu lipiec/lipca/lipcu sierpień/sierpnia/sierpniu "
        "wrzesień/września/wrześniu październik/października/październiku "
        "listopad/listopada/listopadzie grudzień/grudnia/grudniu",
        "dwa/dwie/dwóch trzy/trzech cztery/czterech pięć sześć siedem osiem dziewięć dziesięć",
    ),
)

#: Capitalised, but shared by many people or places: "Mount Everest" is not "Mount Fuji".
TITLES = word_set("""
    mr mrs ms dr sir dame lord lady professor prof president king queen prince princess emperor pope
    saint st general captain senator actor actress singer author writer jr sr
    mount mt lake river ocean sea island islands city county state university college company inc
    ltd street
""")
#: Lower-case words inside a name.
PARTICLES = word_set("of van von de der den da di del della du la le bin ibn al el y")

#: How many characters of a text show its language.
_SAMPLE = 1000
#: The first letter after the Latin, Greek and Cyrillic alphabets.
_OTHER_SCRIPTS = "\u0530"
#: A text is in another language above these shares of foreign letters, or of accented words.
_FOREIGN_LETTERS, _FOREIGN_WORDS = 0.3, 0.2
#: It is also if it has this many different words, and less than this share are known small words.
_FEWEST_WORDS, _SMALL_WORDS = 5, 0.22
#: This many different small words are enough in a text of any length.
_PLENTY = 7
#: One language is plainly ahead of another with this many more small words.
_CLEAR_LEAD = 2


def language_of(text: str, *more: str, usual: Language = ENGLISH) -> Language:
    """The language whose small words `text` has most of. `more` settle a tie, or else `usual`."""
    own, others = (
        set(re.findall(r"\w+", sample.lower()))
        for sample in (text[: 2 * _SAMPLE], " ".join(each[:_SAMPLE] for each in more))
    )
    return max(
        (usual, *LANGUAGES), key=lambda each: (len(own & each.filler), len(others & each.filler))
    )


def is_readable(text: str) -> bool:
    """Whether `text` is in one of `LANGUAGES`, or too short to tell."""
    text = text[:_SAMPLE]
    letters = [character for character in text if character.isalpha()]
    if sum(letter >= _OTHER_SCRIPTS or "\u0370" <= letter < "\u0400" for letter in letters) > (
        _FOREIGN_LETTERS * len(letters)
    ):
        return False
    language = language_of(text)
    words = set(re.findall(r"[^\W\d_]+", text))
    small = {word.lower() for word in words} & language.filler
    # Names have capitals, and may be from any language.
    plain = [word for word in words if word.islower()]
    accented = sum(not word.isascii() for word in plain)
    if language is ENGLISH and accented > _FOREIGN_WORDS * len(plain):
        return False
    return len(plain) < _FEWEST_WORDS or len(small) >= min(_SMALL_WORDS * len(plain), _PLENTY)


def is_other_language(text: str, language: Language) -> bool:
    """Whether `text` is plainly not in `language`."""
    words = set(re.findall(r"\w+", text[:_SAMPLE].lower()))
    own, best = (len(words & each.filler) for each in (language, language_of(text)))
    return best >= own + _CLEAR_LEAD or (not text.isascii() and not own and not is_readable(text))
