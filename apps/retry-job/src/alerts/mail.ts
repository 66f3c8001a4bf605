import { UsageError, within } from "@points-ledger/runtime";
import { createTransport } from "nodemailer";
import MimeNode from "nodemailer/lib/mime-node";
import { parseConnectionUrl } from "nodemailer/lib/shared";
import { type Channel, DELIVERY_TIMEOUT_MS } from "./channel.js";
import { deliveryError } from "./delivery-error.js";
import { renderHtml } from "./html.js";
import { renderText } from "./text.js";
import { wordDigest } from "./wording.js";

/** nodemailer's own defaults wait minutes for a server that is not there. */
const CONNECT_TIMEOUT_MS = 5_000;
/** How long a mail server that does not answer may hold up the role's start. */
const CHECK_DEADLINE_MS = 3_000;

export interface MailOptions {
  smtpUrl: string;
  from: string;
  to: string[];
}

export function mailChannel({ smtpUrl, from, to }: MailOptions): Channel {
  const secrets = passwordSpellings(smtpUrl);
  const transport = createTransport({
    url: smtpUrl,
    // Otherwise a server that offers no STARTTLS, or anybody on the way who strips the offer, gets the password.
    ...(secrets.length > 0 && { requireTLS: true }),
    socketTimeout: DELIVERY_TIMEOUT_MS,
    connectionTimeout: CONNECT_TIMEOUT_MS,
    greetingTimeout: CONNECT_TIMEOUT_MS,
    // Destroy the socket when done: a hung server never answers a polite close.
    socketCloseTimeout: 0,
  });

  return {
    name: "mail",
    recipients: to,
    async deliver(digest, recipients) {
      const wording = wordDigest(digest);
      const signal = AbortSignal.timeout(DELIVERY_TIMEOUT_MS);
      try {
        const { accepted } = await transport.sendMail({
          from,
          to: recipients,
          subject: wording.subject,
          text: renderText(wording),
          html: renderHtml(wording),
          // Keeps out-of-office replies away (RFC 3834).
          headers: { "Auto-Submitted": "auto-generated" },
          signal,
        });
        return recipients.filter((recipient) => mailboxes(recipient).some((box) => accepted.includes(box)));
      } catch (failure) {
        throw deliveryError(misconfiguration(failure) ?? failure, secrets, signal);
      }
    },
    async check() {
      await within(CHECK_DEADLINE_MS, transport.verify()).catch((failure) => {
        const fault = misconfiguration(failure);
        if (fault) throw new UsageError(deliveryError(fault, secrets).message);
      });
    },
  };
}

/** What is wrong with the set-up, if trying again cannot help. */
function misconfiguration(failure: unknown): string | undefined {
  const { code, message, responseCode } = failure as Error & { code?: string; responseCode?: number };
  // nodemailer overwrites the code of a TLS error, so only Node's words tell it from a dropped connection.
  if (responseCode === undefined && /certificate/i.test(message)) {
    return `SMTP_URL: the mail server's certificate is not trusted (${message}). For a private authority, set NODE_EXTRA_CA_CERTS`;
  }
  // Only 5xx is a refusal for good.
  if (responseCode === undefined || responseCode < 500) return undefined;
  if (code === "ETLS") {
    return `SMTP_URL: the mail server refuses STARTTLS, and a password is never sent in clear. Use smtps://, or a port with STARTTLS (${message})`;
  }
  return code === "EAUTH" ? `SMTP_URL: the mail server refuses the login (${message})` : undefined;
}

/** A recipient as nodemailer spells it to the server: no display name, the domain in lower-case ASCII. */
function mailboxes(recipient: string): string[] {
  return new MimeNode().setHeader("To", recipient).getEnvelope().to;
}

/** The password as written, and as AUTH LOGIN and AUTH PLAIN send it. */
function passwordSpellings(smtpUrl: string): string[] {
  const { user = "", pass } = parseConnectionUrl(smtpUrl).auth ?? {};
  if (!pass) return [];
  return [pass, ...[pass, `\0${user}\0${pass}`].map((sent) => Buffer.from(sent).toString("base64"))];
}
