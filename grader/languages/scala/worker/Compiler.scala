package grader

import java.io.{ByteArrayOutputStream, File}
import java.nio.file.Files
import java.util.zip.{ZipEntry, ZipOutputStream}

/** Compiles one request after another. Each gets a new compiler; only the JVM stays warm. */
object Compiler {
  def main(args: Array[String]): Unit = {
    System.setOut(System.err)
    Pipes.send("ready")
    try while (true) Pipes.send(compile(Pipes.receive()))
    catch { case crash: Throwable => System.err.println(crash.toString.take(500)) }
    finally Runtime.getRuntime.halt(1)
  }

  private def compile(request: Fields): Map[String, Any] = {
    val folder = new File("job")
    val out = new File(folder, "out")
    out.mkdirs()
    try {
      val files = request.fields("sources").pairs.map { pair =>
        val file = new File(folder, pair._1)
        Files.write(file.toPath, pair._2.toString.getBytes("UTF-8"))
        file.getPath
      }
      val options = "-d" :: out.getPath :: request.list("options").map(_.toString)
      val errors = Scalac.errors(options, files.sorted).take(20)
      Map("errors" -> errors, "jar" -> (if (errors.isEmpty) jar(out) else ""))
    } finally beneath(folder).reverse.foreach(_.delete())
  }

  private def beneath(file: File): List[File] =
    file :: (if (file.isDirectory) file.listFiles.toList.flatMap(beneath) else Nil)

  private def jar(folder: File): String = {
    val bytes = new ByteArrayOutputStream
    val zip = new ZipOutputStream(bytes)
    for (file <- beneath(folder) if file.getName.endsWith(".class")) {
      zip.putNextEntry(new ZipEntry(folder.toPath.relativize(file.toPath).toString.replace('\\', '/')))
      zip.write(Files.readAllBytes(file.toPath))
    }
    zip.close()
    java.util.Base64.getEncoder.encodeToString(bytes.toByteArray)
  }
}
