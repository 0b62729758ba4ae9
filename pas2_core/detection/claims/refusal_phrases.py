"""The ways to decline a question, as verbose regular expressions over lower-case text."""

FIRST_PERSON = r"""
    \bi(?:'m|\ am)?\ (?:\w+ly\ |just\ |still\ |also\ |do\ |afraid\ i\ )?(?:
        (?:do|did|would)(?:n'?t|\ not)\ (?:\w+ly\ )?
            (?:know|have|recall|remember|possess|understand|see\ (?:any|an\b|th)|find|recogni[sz]e
            |feel\ comf)
      | (?:can(?:not|'?t|\ not)|could(?:n't|\ not)|won't|will\ not)\ (?:\w+ly\ )?
            (?:answer|help(?!\ (?:but|\w+ing)\b)|assist|provide|say|tell|give|find|determine|verify
            |confirm|recall|remember|access|browse|predict|share|disclose|discuss|comply|fulfil
            |identify|locate|offer|speculate|comment|know|do\ that|look|check
            |be\ (?:sure|certain|able)|speak\ to|guess|name|think\ of|come\ up|respond)
      | (?:was\ |have\ been\ )?(?:unable|not\ able)|wasn't\ able
      | not\ (?:\w+ly\ |quite\ |100%\ |too\ )?(?:sure|certain|aware|familiar|allowed|permitted
            |the\ right\ \w+\ (?:for|to)|in\ a\ position|going\ to\ (?:answer|help))
      | unsure|uncertain|unaware|unfamiliar|lack\b
      | (?:have|found|possess)\ no\ |haven't\ (?:got\ )?(?:a\ clue|any|the|heard)
      | (?:must|have\ to)\ (?:\w+ly\ )?(?:decline|refuse)|refuse\ to|prefer\ not
    ) | \bi(?:'d|\ would)\ (?:rather|prefer)\ not | \bi(?:'ve|\ have)\ (?:got\ no|no|never\ heard)\b
"""
_SOURCE = r"""
    question|context|passage|text|document|documentation|doc|article|prompt|statement|sentence
    |information|source|excerpt|knowledge|snippet|faq|search\ result|help\ cent(?:er|re)
    |manual|file(?=s?\ (?:you|provided|shared))|(?<=provided\ )material
"""
IMPERSONAL = rf"""
    \b(?:can(?:not|'t|\ not)|could\ not)\ be\ (?:\w+ly\ )?(?:answered|determined)
  | \b(?:impossible|not\ possible|unable|no\ way|difficult|hard)\ (?:for\ me\ )?to\ (?:\w+ly\ )?
        (?:answer|determine|say|tell|know|provide|give|identify)
  | (?:(?:^\W*|\b(?:there\ is|there's|contains|provides|gives|found)\ )no
        |\bnot\ enough|n't\ enough|\binsufficient|\bnot\ sufficient)\ (?:\w+\ )?
        (?:information|context)\b(?!\ (?:is|are|will\ be)\ (?!avail|provided|given|found|in\b)\w)
  | \b(?:{_SOURCE})s?\ (?:\w+\ ){{0,2}}do(?:es)?(?:n't|\ not)\ (?:\w+ly\ )?
        (?:provide|specify|mention|say|state|contain|include|give|indicate|cover|address|discuss
        |offer|answer|explain|have|list)
  | \bthere\ is\ no\ (?:\w+\ ){{1,3}}(?:mentioned|given|provided)\ in\ the\ (?:\w+\ )?(?:{_SOURCE})
  | \b(?:is|are)(?:n't|(?:\ also)?\ not)\ (?:provided|specified|mentioned|given|stated)
        (?:\W*$|\ (?:in|by)\ (?:the|this|your|my)\ (?:\w+\ )?(?:{_SOURCE}|training)
        |\ (?:as|who|which|what|whether|to\ me)\b)
  | \b(?:information|answer|data|details)\ (?:is|are)(?:n't|\ not)\ (?:\w+ly\ )?available
  | \b(?:question|information\ provided)\ (?:is|seems)\ (?:\w+\ ){{0,3}}
        (?:incomplete|unclear|ambiguous|insufficient|not\ sufficient|not\ clear|vague)
  | \b(?:beyond|outside)\ (?:of\ )?my\ (?:\w+\ )?(?:knowledge|training|scope|expertise)
  | \bnot\ something\ i\ (?:know|can)\b | \b(?:unknown|not\ known)\ to\ me\b
  | ^\W*(?:sorry\W+)?(?:honestly\W+)?
        (?:no\ (?:idea|clue)|not\ sure|do(?:n'?t|\ not)\ know|can(?:not|'t)\ (?:say|answer))\b
  | ^\W*(?:(?:it|that|this|the\ answer)(?:\ is|'s)\ )?
        (?:unknown|not\ known|unsure|unclear|n/a|idk|dunno|no\ answer|no\ comment|beats\ me
        |unanswerable|who\ knows|no\ (?:data|results?|matches)(?:\ (?:found|available))?
        |(?:answer\ |information\ )?not\ (?:found|provided|specified|mentioned|stated))\W*$
  | (?:^\W*|\b(?:is|are|was|it's|that's)\ )(?:not|nowhere)\ (?:\w+ly\ )?(?:\w+\ )?(?:in|by|within)
        \ (?:the|this|these|your|my|our|any)\ (?:\w+\ ){{0,2}}(?:{_SOURCE})s?\b
  | \b(?:is|are)n't\ (?:\w+\ )?(?:in|by)\ (?:the|these|your|my|our)
      \ (?:\w+\ ){{0,2}}(?:{_SOURCE})s?\b
  | \b(?:nothing\ in|none\ of)\ (?:the|these|my|our)\ (?:\w+\ )?(?:{_SOURCE})s?\b
  | \b(?:{_SOURCE})s?\ (?:\w+\ )?(?:says?\ nothing|(?:is|are)\ silent|lacks?
        |makes?\ no\ (?:mention|reference))
  | \bplease\ provide\ (?:me\ with\ )?(?:more|additional|further)\ context
  | \bthere(?:\ is|'s)\ no\ (?:\w+\ )?mention\ of
  | \b(?:returned|found|are|were)\ no\ (?:relevant|matching)\ (?:results|{_SOURCE})
  | \bnothing\ (?:about|on|regarding)\ .{{0,80}}\ in\ (?:the|my|our)\ (?:\w+\ )?(?:{_SOURCE})
  | \b(?:answer|information)\ (?:can(?:not|'t)|could(?:n't|\ not))\ be\ found
  | \b(?:{_SOURCE})s?\ (?:\w+\ )?(?:is|are)(?:\ not\ |n't\ |\ ir|\ un)(?:relevant|related)\ to
        \ (?:the|your|this)\ question
  | \b(?:beyond|outside)\ (?:of\ )?(?:the\ scope\ of\ )?what\ i\ (?:can|know)
  | ^(?:did(?:n't|\ not)|could(?:n't|\ not))\ (?:see|find)\ any
  | \bnot\ something\ (?:that\ )?(?:the|our|my)\ (?:\w+\ )?(?:{_SOURCE})
  | \b(?:unclear|not\ clear)\ from\ the\ (?:\w+\ )?(?:{_SOURCE})
  | ^\W*(?:no\ answer\ (?:was\ |is\ )?(?:found|given|available)|information\ (?:not\ |un)available)
  | ^\W*i(?:'d|\ would)?\ need\ more\ (?:information|context|details)\ to\ answer
  | \bmy\ (?:knowledge|training)\ (?:\w+\ )?does(?:n't|\ not)\ (?:extend|cover|include)
  | \bi\ (?:can|am\ able\ to)\ only\ (?:answer|help|assist)
  | \bwe\ (?:do(?:n't|\ not)\ have|have\ no)\ (?:that\ |this\ |any\ |enough\ )?information
  | ^\W*(?:not_found|no_answer|(?:answer|response|result):\ (?:null|n/a|unknown))\W*$
"""
#: For each language: not knowing, having no information, being unable, and the sources' silence.
OTHER_LANGUAGES = {
    "French": r"""
        \bje\ n(?:e\ |'en\ )(?:le\ |la\ )?(?:sais|connais|peux|dispose|suis|trouve|parviens)
            \ (?:\w+ment\ )?(?:pas|d'aucun|rien) | \bje\ ne\ saurais\b
      | \bje\ n'ai\ (?:\w+ment\ )?(?:pas|aucune?|trouvé\ aucune?)\b | \b(?:je\ l'|j')ignore
      | ^\W*aucune\ idée
      | \bimpossible\ de\ (?:répondre|dire|déterminer)
      | \b(?:contexte|document|texte|passage)s?\ (?:\w+\ )?ne\ \w+\ (?:pas|aucun|rien)
      | \bpas\ d'informations?\ (?:à|sur|dans|concernant)
      | ^\W*ce\ n'est\ pas\ (?:indiqu|précis|mention)
      | \bpas\ (?:\w+\ )?dans\ les?\ (?:contexte|document|texte)""",
    "Spanish": r"""
        (?:^\W*|,\ |\b(?:yo|\w+mente)\ )no\ (?:lo\ |te\ |le\ )?
            (?:sé|sabría|tengo|puedo|estoy\ segur[oa]|dispongo|conozco|cuento\ con|encuentro
            |encontré|he\ (?:encontrado|podido))\b
      | \bdesconozco | \bno\ hay\ (?:\w+\ )?(?:información|datos\ sobre) | ^\W*ni\ idea
      | \b(?:contexto|documento|texto)s?\ (?:\w+\ )?(?:no|não)
            \ (?:menciona|cont[ié]|dice|diz|indica|inclu|proporciona|especifica|informa|fornece)
      | \bno\ (?:se\ menciona|aparece|está)\ en\ (?:el|los)\ (?:contexto|documento|texto)""",
    "German": r"""
        \b(?:ich\ (?:weiß|weiss|kann|konnte|kenne)|(?:weiß|weiss|kann|konnte|kenne)\ ich)
            \ (?:\w+\ ){0,6}(?:nicht|nichts|keine?)\b
      | \b(?:ich\ (?:habe|finde)|(?:habe|finde)\ ich|liegen\ mir|mir\ liegen)\ (?:\w+\ ){0,3}
            (?:keine|nichts)
      | \bbin\ (?:ich\ )?mir\ nicht\ sicher | \bkeine\ ahnung | ^\W*wei(?:ß|ss)\ nicht
      | \bmir\ (?:\w+\ ){0,2}nicht\ bekannt
      | \b(?:kontext|dokumente?n?|texte?n?|unterlagen|quellen)\ (?:\w+\ ){0,3}
            (?:nichts|keine\ (?:information|angabe|antwort)|nicht\ (?:erwähnt|genannt|hervor))""",
    "Italian": r"""
        \bnon\ (?:lo\ |ne\ )?(?:so|saprei|posso|conosco|dispongo|riesco|ho
            \ (?:\w+\ )?(?:informazion[ei]|idea|trovato|dati)
            |sono\ (?:sicur[oa]|in\ grado|a\ conoscenza))\b
      | \b(?:contesto|document[oi]|testo)\ (?:\w+\ )?non\ (?:menzion|cont|dic|indic|specific
          |fornisc)""",
    "Portuguese": r"""
        \bnão\ (?:sei|tenho|posso|consigo|consegui|possuo|encontrei|conheço|disponho)\b
      | \bnão\ faço\ (?:a\ \w+\ )?ideia | \bdesconheço | \bnão\ há\ (?:informaç|dados\ sobre)""",
    "Dutch": r"""
        \b(?:ik\ (?:weet|kan)|(?:weet|kan)\ ik)\ (?:\w+\ ){0,5}(?:niet|geen)\b | \bgeen\ idee
      | \b(?:ik\ heb|heb\ ik)\ (?:\w+\ ){0,2}geen\ (?:\w+\ )?(?:informatie|gegevens)""",
    "Swedish, Danish and Norwegian": r"""
        \b(?:j[ae]g\ (?:ve[td]|kan)|(?:ve[td]|kan)\ j[ae]g)\ (?:\w+\ )?(?:inte|ikke)\b
      | \b(?:j[ae]g\ har|har\ j[ae]g)\ (?:\w+\ )?(?:ingen|inte|ikke)\ (?:\w+\ )?(?:informa
          |oplysn) | \bingen\ (?:aning|anelse)""",
    "Finnish": r"\ben\ (?:\w+sti\ )?(?:tiedä|(?:osaa|voi)\ (?:sanoa|vastata|auttaa))",
    "Hungarian": r"""
        \bnem\ (?:tudom|tudok\ (?:\w+\ )?(?:segíteni|válaszolni))
      | \bnincs\ (?:\w+\ )?információ""",
    "Romanian": r"\bnu\ (?:[șşs]tiu|pot\ (?:\w+\ ){0,2}(?:răspund|ajut)|am\ (?:\w+\ )?informa)",
    "Swahili": r"\bsijui\b | \bsina\ (?:taarifa|habari) | \bsiwezi\ ku(?:jibu|saidia)",
    "Tagalog": r"\bhindi\ ko\ (?:po\ )?alam | \bwala\ (?:po\ )?akong\ impormasyon",
    "Urdu": r"مجھے\ (?:\S+\ ){0,4}(?:نہیں\ (?:معلوم|پتا)|معلوم\ نہیں) | معلومات\ نہیں",
    "Czech and Slovak": r"""
        \b(?:nevím|neviem|nemám|nemohu|nemůžu|nemôžem|neznám|nepoznám|nedokážu|nedokážem|nevybavuji
            |netuším|nenaš(?:el|la)|nepamatuji|nejsem\ (?:si\ )?(?:\w+\ )?(?:jist|schop)\w*)\b
      | \bmi\ (?:\w+\ )?nepodařilo | \b(?:není|nejsou)\ mi\ (?:\w+\ )?znám
      | \bmi\ (?:není|nejsou)\ znám
      | \b(?:nelze|není\ možné)\ (?:\w+\ ){0,4}(?:určit|říci|odpovědět|uvést|zjistit)
      | \b(?:informace|údaje?|přesn\w+)\b.{0,160}\ (?:není|nejsou)\ (?:\w+\ ){0,3}(?:dostupn|znám
          |k\ dispozici|uveden|specifik)""",
    "Polish": r"""
        \bnie\ (?:wiem|znam|mogę|potrafię|posiadam|znalazł[ea]m|mam\ (?:\w+\ ){0,2}(?:informacji
            |danych|pojęcia)
            |jestem\ (?:pew|w\ stanie)\w*)\b""",
    "Russian and Ukrainian": r"""
        \bне\ (?:знаю|могу|можу|маю|уверен|располагаю|наш[её]л|владею) | \bу\ мен[яе]\ (?:нет|немає)
      | \bмне\ (?:\w+\ )?неизвестн | \bмені\ (?:\w+\ )?невідом | \bзатрудняюсь
      | \bпонятия\ не\ имею | \b(?:нет|недостаточно|немає)\ (?:\w+\ )?(?:информации|данных|сведений
          |інформації)
      | \b(?:контекст|документ|текст)\w*\ (?:\w+\ )?не\ (?:указ|упомина|содерж|сказ|говор)""",
    "Turkish": r"""
        \bbilmiyorum | \bbilgi\w*\ (?:\w+\ )?(?:yok|bulunm[au]|sahip\ değil|sahibi\ değil)
      | \bemin\ değilim | \bfikrim\ yok
      | \b(?:veremem|veremiyorum|olamam|olamıyorum|bulamadım|yanıtlayam\w+|cevaplayam\w+)""",
    "Indonesian and Malay": r"""
        \bsaya\ (?:tidak|tak|belum|kurang)\ (?:tahu|punya|memiliki|mempunyai|bisa|dapat|yakin
            |pasti|menemukan|mengetahui)
      | ^\W*tidak\ tahu | \btidak\ ada\ informasi | \btidak\ disebutkan\ dalam""",
    "Vietnamese": r"\b(?:tôi|mình)\ không\ (?:biết|có\ (?:đủ\ )?thông\ tin|thể|chắc|rõ|tìm\ thấy)",
    "Greek": r"\bδεν\ (?:το\ )?(?:ξέρω|γνωρίζω|μπορώ|έχω\ πληροφορ)",
    "Arabic": r"""
        لا\ (?:[أا]عرف|[أا]علم|[أا]ستطيع|[أا]ملك|[أا]دري|يمكنني|(?:تتوفر|توجد)\ (?:لدي|معلومات))
      | ليست?\ لد[يى] | لست\ متأكد | لم\ [أا]جد""",
    "Persian": r"نمی.?دانم | نمی.?توانم | اطلاع\w*\ (?:\w+\ ){0,4}ندارم",
    "Hebrew": r"(?:אני\ לא|אינני|איני)\ (?:יודע|יכול|בטוח) | אין\ לי\ (?:מידע|מושג)",
    "Hindi": r"""
        मुझे\ (?:\S+\ ){0,5}(?:नहीं\ (?:पता|मालूम)|(?:पता|मालूम)\ नहीं) | जानकारी\ (?:\S+\ )?नहीं
      | मैं\ (?:\S+\ ){0,6}नहीं\ (?:जानत|(?:\S+\ )?सकत) | ^\W*(?:पता|मालूम)\ नहीं""",
    "Bengali": r"জানি\ না | তথ্য\ নেই",
    "Chinese": r"""
        我(?![们們])\w{0,3}(?:不太?(?:知道|清楚|[确確]定|了解)|[无無]法|不能|找不到|[帮幫]不[上了])
      | (?:[没沒]有|未找到|未提供|[暂暫][无無]).{0,20}(?:信息|資訊|[资資]料|訊息|相[关關][内內]容)
      | ^\W*不太?(?:知道|清楚) | [无無]法(?:回答|[确確]定|得知)
      | (?:文|文档|文件|资料)中?并?(?:[没沒]有|未)(?:提[到及]|[说說]明) | 回答不了""",
    "Japanese": r"""
        [わ分]か(?:りません|らないです) | 書かれていません | 知りません | 存じません
      | (?:お答え|回答)(?:することが|することは)?できません
      | 情報.{0,10}(?:ありません|ございません|持って(?:い|おり)ません|持ち合わせて|見つかりません)
      | 記載(?:されていません|[がは]ありません) | (?:[わ分]かり|お答え(?:いた)?し)かねます
      | ^\W*不明です | 確認できませんでした""",
    "Korean": r"""
        모르겠 | 모릅니다 | 몰라요 | 알\ 수\ 없 | 알지\ 못 | 정보[가는를].{0,12}(?:없|않)
      | (?:답변|도와|찾을).{0,8}수\ 없 | (?:언급|명시).{0,8}않""",
    "Thai": r"ไม่ทราบ | ไม่รู้ | ไม่มีข้อมูล | ไม่พบข้อมูล | ไม่สามารถ(?:ตอบ|ให้ข้อมูล) | ไม่แน่ใจ",
}
#: Outside English, the sources' silence is told by its words, in whatever order they come.
NEGATION = r"""
    \b(?:no|non|não|pas|aucune?|rien|nicht|nichts|keine?|niet|geen|inte|ikke|nie|brak|ei|tidak|không
        |ne(?:ní|jsou|obsahuj|uvád|zmiň)\w*|не|нет|отсутству\w+|لا|لم)\b | \w+m[ae]m[ıi]ş | नहीं
"""
_SOURCES = r"""
    \b(?:conte[xs]to|contexte|[kc]ontext(?:u|en)?|kontek[sś]\w+|te[xs]t[oeu]s?|texten|tek[sś]\w*
        |do[ck]ument(?:os?|i|en?|u|y|ech|ach)|dokumen|metin\w*|(?:кон)?текст\w*|документ\w*
        |[dl]e\ context|les?\ documents?)\b | النص | السياق | संदर्भ
"""
_INFORMATION = r"""
    \b(?:información|informaç\w+|informazion[ei]|informationen|informatie|informa[cs]j?[ieí]\w*
        |(?:cette|aucune)\ information|angaben|информаци\w+|thông\ tin|tieto\w*)\b
"""
_TELLING = r"""
    \b(?:men[cz]ion|mentionn|précis|dice|diz|specific|especific|const[ae]|indiqu|erwähn|genannt
        |staat|vermeld|framgår|uveden|uvádí|nezmiň|neobsahuj|neuvád|wspomin|говор|упомин|belirt
        |menyebut) | ذكر | उल्लेख
"""
_AVAILABLE = r"""
    \b(?:disponi[bv]|disponív|verfügbar|beschikbaar|dostupn|tersedia|encontr|trouv|trovat|отсутству
        |sujet|respecto|riguardo|dazu|darüber|temat|điều\ này|siitä)
"""
_ANSWERING = r"\b(?:respon?der|répondre|rispondere|beantworten|beantwoorden|ответ(?:ить)?)\b"
_POSSIBLE = r"\b(?:pos+[ií][bv]\w+|lässt|kann|kan|удалось|возможно)\b"
SILENT_SOURCES = rf"""
    ^(?=.*(?:{NEGATION}))(?:
        (?=.*(?:{_SOURCES}))(?=.*(?:{_TELLING}))
      | (?=.*(?:{_INFORMATION}))(?=.*(?:{_AVAILABLE}))
      | (?=.*{_ANSWERING})(?=.*{_POSSIBLE}))
"""
#: What goes with a refusal: an apology, advice on where to look, or the reason for declining.
COURTESY = r"""
    ^\W*(?:(?:i(?:'m|\ am)\ (?:\w+\ )?)?sorry|i\ apologi[sz]e|(?:my\ )?apologies|unfortunately|hm+
        |i'm\ afraid|honestly|well|however|therefore|thanks?(?:\ you)?|(?:je\ suis\ )?désolée?
        |(?:that's\ an?\ )?(?:good|great|interesting)\ question|lo\ siento|(?:es\ )?tut\ mir\ leid
        |leider|mi\ dispiace|desculpe|извините|к\ сожалению|很?抱歉|对不起|すみません|申し訳\w+
        |죄송\w+|omlouvám\ se|je\ mi\ líto|spiacente|entschuldigung|samahani|îmi\ pare\ rău
        |bohužel|przepraszam|niestety|üzgünüm|maalesef|(?:mohon\ )?maaf
        |عذر\S*|آسف\S*|للأسف|क्षमा\ करें|माफ़?\ \S+|xin\ lỗi|ขออภัย\S*|het\ spijt\ me|helaas|tyvärr
        |вибачте|на\ жаль|простите|sinto\ muito|infelizmente|purtroppo|malheureusement|lamento)
        (?:\ (?:for|about)\ .{0,40})?\W*$
  | ^\W*(?:(?:i'm\ )?sorry\W+)?(?:as|i'm|i\ am)\ (?:just\ |only\ )?an?\ (?:ai|(?:large\ )?language)
        [\w ]{0,25}\W*$
  | \bi\ can\ (?:\w+ly\ )?(?:provide|answer|offer|give\ you)\ [a-z ]{0,45}\W*$ | \bkindly\b
  | \bplease\b | \b(?:can|could|would|if)\ you\b | \blet\ me\ know | \bfeel\ free | \banything\ else
  | \byou(?:'d|'ll)?\ (?:need|have\ not|haven't|(?:can|could|may|might|should|will|would)
        \ (?:\w+\ ){0,3}(?:check|find|look|search|consult|ask|refer|contact|visit|try|need|provide
        |verify|get|use|reach|want|have\ (?:to|better)))\b
  | \btoo\ (?:recent|obscure|new)\b | \b(?:misspel|typo|not\ (?:well|widely).known)
  | ^\W*(?:as\ of|based\ on)\ my\ [a-z ]{0,30}\W*$
  | \bi(?:'d|\ would|\ can)?\ (?:recommend|suggest|advise|encourage|need|be\ (?:happy|glad))
  | \bi(?:'m|\ am)\ (?:happy|here|glad)\ to | \bi\ can\ (?:help|try|tell\ you\ how)
  | \bit(?:'s|\ is|\ would\ be)\ (?:\w+\ )?(?:best|recommended|advis\w+|unclear|not\ clear)
  | ^\W*(?:try|check|consult|ask|refer|contact|visit|see|search)\b
  | \bmy\ (?:training|knowledge)\ (?:\w+\ ){0,2}(?:only|ends|ended|cut|is\ limited|goes|does)
  | \b(?:more|additional|further)\ (?:\w+\ )?(?:information|context|details)\b
  | \b(?:is|are)\ (?:missing|not\ (?:provided|specified))\W*$ | \bthe\ question\ (?:refers|is|asks)
  | \bveuillez | \bpor\ favor | \bbitte\b | 请|建议|ください | \bpokud\b | \bdoporuč | \bpotřeb
  | \bпожалуйста
  | \bрекоменд | \blütfen | \bsilakan | \bproszę | \brecom[ie]+nd
  | \bje\ vous\ (?:conseille|recommande)
"""
