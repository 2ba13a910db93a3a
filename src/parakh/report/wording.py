"""The words for codes and verdicts. Templates translate them."""

from parakh.detection.result import Verdict
from parakh.errors import ErrorCode
from parakh.report.languages import N_
from parakh.video.result import SyncVerdict

VERDICTS = {
    Verdict.REAL: N_("Likely real"),
    Verdict.FAKE: N_("Likely fake"),
    Verdict.INCONCLUSIVE: N_("Cannot tell"),
    Verdict.NO_SPEECH: N_("No speech"),
    Verdict.ERROR: N_("Not checked"),
}
SUMMARIES = {
    Verdict.REAL: N_("This sounds like a person speaking."),
    Verdict.FAKE: N_("This voice shows signs of being made by a computer."),
    Verdict.INCONCLUSIVE: N_("This recording does not show whether the voice is real or fake."),
    Verdict.NO_SPEECH: N_("Nobody could be heard speaking, so there is no voice to check."),
}
RESEMBLES = N_("It resembles voices made by %(maker)s. That is a lead, not an identification.")
STRENGTHS = (
    N_("Weak evidence"),
    N_("Moderate evidence"),
    N_("Strong evidence"),
    N_("Very strong evidence"),
)

CALL_BACK = N_("Call the person back on a number that you already know.")
KEEP_SECRETS = N_("Do not send money, an OTP or a password because of a voice message.")
ASK_FOR_ORIGINAL = N_("Ask for the original file, or a longer and clearer recording.")
STILL_LIES = N_("A real voice can still lie, be edited, or belong to an impersonator.")
DO_NOT_FORWARD = N_("Keep the message as evidence, and do not forward it.")
ADVICE = {
    Verdict.REAL: (STILL_LIES, CALL_BACK, KEEP_SECRETS),
    Verdict.FAKE: (KEEP_SECRETS, CALL_BACK, DO_NOT_FORWARD),
    Verdict.INCONCLUSIVE: (CALL_BACK, KEEP_SECRETS, ASK_FOR_ORIGINAL),
}

SERVER_FAULT = N_("The server is not set up to check this file. Tell whoever runs it.")
ERRORS = {
    ErrorCode.NOT_FOUND: N_("The file could not be found."),
    ErrorCode.UNREADABLE: N_("The file could not be read."),
    ErrorCode.EMPTY: N_("The file is empty. Download it again."),
    ErrorCode.WEB_PAGE: N_("This is a web page, not a recording. Download the recording itself."),
    ErrorCode.NOT_AUDIO: N_(
        "This is not an audio or video file of a known kind. Choose the voice note or video itself."
    ),
    ErrorCode.NO_SOUND: N_("The file holds no sound. Ask for the original file."),
    ErrorCode.NO_VIDEO: N_("The file holds no video."),
    ErrorCode.DAMAGED: N_("The file is damaged or cut short. Download it again."),
    ErrorCode.TOO_LONG: N_("The recording is too long. Check a part of it."),
    ErrorCode.UNSUPPORTED: N_(
        "The sound is in a form that Parakh cannot read. Convert it to WAV or MP3."
    ),
    ErrorCode.CRASHED: N_("Something went wrong while checking this file."),
    ErrorCode.BAD_REQUEST: N_("The server refused the request. Tell whoever runs it."),
    ErrorCode.BAD_MODEL: SERVER_FAULT,
    ErrorCode.BAD_MANIFEST: SERVER_FAULT,
    ErrorCode.MISSING_EXTRA: SERVER_FAULT,
}
# What an error's own message can add to those. Each is how such a message begins.
CAUSES = (
    N_("This is a playlist, not a recording."),
    N_("This is a SILK voice message, as WeChat and QQ store them, which Parakh cannot decode."),
    N_("This looks like raw telephone audio, with no header to say how it is coded."),
    N_("The file is cut short or damaged: its MP4 index is missing."),
    N_("The file's header is cut short or damaged."),
    N_("The file has a header but no sound in it."),
    N_("The video has no sound track."),
    N_("The sound is in a codec that is not known."),
    N_("The recording has {0} channels; the limit is {1}."),
    N_("The recording has {0} sound tracks; the limit is {1}."),
    N_("The sample rate is {0} Hz; it must be {1} to {2} Hz."),
    N_("The recording is longer than the limit of {0} hours."),
)
# Of an archive, the words for a code would mislead, so these stand in their place.
ARCHIVE_CAUSES = (
    N_("The archive is damaged or cut short. Download or export it again."),
    N_("The archive is encrypted. Unpack it with its password, and check the folder."),
    N_("The archive holds no recordings. Export a chat with its media."),
    N_("The archive is packed by a method other than Deflate. Unpack it yourself."),
    N_("The archive unpacks to more than the limit of {0} MB. Unpack it yourself."),
    N_("The archive unpacks to more than the limit for its size, {0} MB."),
    N_("The archive holds more than the limit of {0} files."),
    N_("The archive lies deeper than the limit of {0} archives."),
)

SYNC_VERDICTS = {
    SyncVerdict.IN_SYNC: N_("The lips match the sound"),
    SyncVerdict.OUT_OF_SYNC: N_("The lips and the sound are out of step"),
    SyncVerdict.NO_FACE: N_("No face was found"),
    SyncVerdict.INCONCLUSIVE: N_("Cannot tell"),
}
OTHER_SOUND = N_("The sound does not belong to these lips")
ONLY_OFFSET = N_("The sound is only early or late")

UNITS = (N_("semitones"), N_("dB/octave"))  # the rest are symbols
FAMILIES = {
    "tonal-glottal": N_("Pitch and voice quality"),
    "cepstral-spectral": N_("Timbre"),
    "phase": N_("Phase"),
    "energy-dynamic": N_("Loudness"),
    "prosodic-modulational": N_("Rhythm and melody"),
}
