from annotator.management.account_command import PasswordLinkCommand


class Command(PasswordLinkCommand):
    help = "Print a link at which someone can set their password, once."
