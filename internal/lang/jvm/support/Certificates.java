package huginn;

import java.io.ByteArrayInputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns a bundle of PEM certificates into a trust store. Its arguments are the two files. */
public final class Certificates {
  private static final Pattern BLOCK = Pattern.compile("-+BEGIN CERTIFICATE-+[^-]+-+END CERTIFICATE-+");

  public static void main(String[] args) throws Exception {
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    CertificateFactory factory = CertificateFactory.getInstance("X.509");
    Matcher blocks = BLOCK.matcher(new String(Files.readAllBytes(Paths.get(args[0])), StandardCharsets.ISO_8859_1));
    while (blocks.find()) {
      byte[] block = blocks.group().getBytes(StandardCharsets.ISO_8859_1);
      try {
        store.setCertificateEntry("machine-" + store.size(),
            factory.generateCertificate(new ByteArrayInputStream(block)));
      } catch (CertificateException unreadable) {
        System.err.println("A certificate in " + args[0] + " was left out: " + unreadable.getMessage());
      }
    }
    try (OutputStream out = Files.newOutputStream(Paths.get(args[1]))) {
      store.store(out, "changeit".toCharArray());
    }
  }
}
